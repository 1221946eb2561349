"""Variants of `dog` on captioned photos: what survives pruning, and what merges."""

import random
import re

from common import Rows, parser, read_rows, retold, scratch

import sightlore

SEEDS = range(5)


def main() -> None:
    data = parser(__doc__).parse_args().data
    folder = data / "photos/captioned"
    rows = read_rows(folder)

    def learn(text: Rows, name: str = "dog") -> sightlore.Model:
        quiet = sightlore.Reporter(quiet=True)
        return sightlore.learn(name, source=retold(folder, text), out=scratch(), reporter=quiet)

    model = learn(rows)
    for variant in model.concepts[0].variants:
        print(f"{variant.photos:5}  {', '.join(variant.phrases)}")
    print(
        "dog AP on voc-test:",
        round(model.evaluate(data / "photos/voc-test").mean_average_precision, 1),
    )

    for seed in SEEDS:
        rng = random.Random(seed)
        words = [made_up_word(rng) for _ in range(20)]
        groups = phrase_groups(learn(with_adjectives(rows, words, rng)))
        survivors = [word for word in words if any(word in p for group in groups for p in group)]

        word = made_up_word(rng)
        groups = phrase_groups(learn(with_black_renamed(rows, word, rng)))
        black = next((group for group in groups if "black dog" in group), [])
        print(
            f"seed {seed}: {len(survivors)} of 20 made-up adjectives survive; "
            f"'{word} dog' is with black: {f'{word} dog' in black}; "
            f"white is: {any('white' in phrase for phrase in black)}",
            flush=True,
        )


def phrase_groups(model: sightlore.Model) -> list[list[str]]:
    return [variant.phrases for variant in model.concepts[0].variants]


def made_up_word(rng: random.Random) -> str:
    return "".join(rng.choice("bdfgklmnprvz") + rng.choice("aeiou") for _ in range(3)) + "k"


def with_adjectives(rows: Rows, words: list[str], rng: random.Random) -> Rows:
    """Each word goes before "dog" in 20 to 200 random captions."""
    rows = list(rows)
    about_dogs = [k for k, (_, text) in enumerate(rows) if re.search(r"\bdogs?\b", text)]
    for word in words:
        for k in rng.sample(about_dogs, rng.randint(20, 200)):
            rows[k] = rows[k][0], re.sub(r"\b(dogs?)\b", rf"{word} \1", rows[k][1], count=1)
    return rows


def with_black_renamed(rows: Rows, word: str, rng: random.Random) -> Rows:
    half = {photo for photo in sorted({photo for photo, _ in rows}) if rng.random() < 0.5}
    return [(p, re.sub(r"(?i)\bblack\b", word, text) if p in half else text) for p, text in rows]


if __name__ == "__main__":
    main()
