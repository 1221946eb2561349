"""Variants of `dog`: what survives pruning, what merges, and what is found by look."""

import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from accuracy import QUIET, with_classifiers
from common import Rows, parser, read_rows, retold, scratch

import sightlore
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import match_labels, score_detections
from sightlore.concepts.text.words import base_form, is_content, split_words

SEEDS = range(5)
GROUPS = {
    "vehicle": ["airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train"],
    "animal": ["bird", "cat", "cow", "dog", "horse", "sheep"],
}


def main() -> None:
    data = parser(__doc__).parse_args().data
    folder = data / "photos/captioned"
    rows = read_rows(folder)

    def learn(text: Rows, name: str = "dog") -> sightlore.Model:
        return sightlore.learn(name, source=retold(folder, text), out=scratch(), reporter=QUIET)

    model = learn(rows)
    for variant in model.concepts[0].variants:
        print(f"{variant.photos:5}  {', '.join(variant.phrases)}")
    print(
        "dog AP on voc-test:",
        round(model.evaluate(data / "photos/voc-test").mean_average_precision, 1),
    )

    steadiness(model)
    by_look(learn([(photo, "") for photo, _ in rows]), rows)
    components(data / "photos")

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


def steadiness(model: sightlore.Model) -> None:
    (concept,) = model.concepts
    for example in random.Random(0).sample(concept.variants[0].examples, len(SEEDS)):
        revised = sightlore.revise(
            model.path, exclude_photos=example.file, out=scratch(), reporter=QUIET
        )
        lost = {v.name for v in concept.variants} - {v.name for v in revised.concepts[0].variants}
        print(f"without {example.file}, variants lost: {len(lost)}", flush=True)


def by_look(model: sightlore.Model, rows: Rows) -> None:
    """The hidden captions confirm a variant if half of its photos have its words, at 1.5 times the
    rate in all of the concept's photos."""
    words, (plain, *variants) = defaultdict(set), model.concepts[0].variants
    for photo, text in rows:
        words[photo].update(stems(text))
    confirmed = 0
    for variant in variants:
        wanted = stems(variant.name) - {"dog"}
        own, usual = (fmean(wanted <= words[e.file] for e in v.examples) for v in (variant, plain))
        confirmed += own >= max(0.5, 1.5 * usual)
        print(f"{variant.photos:5}  {variant.name}: {own:.2f}, against {usual:.2f}")
    print(f"with no captions: {len(variants)} variants, {confirmed} confirmed", flush=True)


def stems(text: str) -> set[str]:
    return {base_form(word, "VERB", "NOUN") for word in split_words(text) if is_content(word)}


def components(photos: Path) -> None:
    """What they gain for a concept of very different looks, with a known name and a made-up one."""
    truth = read_ground_truth(photos / "voc-test")
    for group, members in GROUPS.items():
        labels = {label for own in match_labels(members, truth).values() for label in own}
        for name in (group, "zorblet"):
            rows = [
                (p, name * any(m in text for m in members))
                for p, text in read_rows(photos / "tagged")
            ]
            source = retold(photos / "tagged", [(p, text or "other") for p, text in rows])
            model = sightlore.learn(
                name, source=source, out=scratch(), max_variants=0, reporter=QUIET
            )
            scores = []
            for each in (model, with_classifiers(model, [model.detectors[0].classifiers[:1]])):
                found = {
                    Path(e.file): e.detections for e in each.detect_each(list(truth), min_score=0)
                }
                scores.append(score_detections(found, truth, {name: labels}).mean_average_precision)
            count = model.concepts[0].variants[0].components
            print(
                f"{group} as {name}: AP {scores[0]:.1f} with {count} components, "
                f"{scores[1]:.1f} with none",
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
