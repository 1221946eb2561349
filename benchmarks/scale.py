"""Learning from indexes of 10,000 to 100,000 photos, and scanning ngrams.

The indexes are made by perturbing the real regions of `captioned`, and have no photos behind them.
"""

import argparse
import gzip
import random
import shutil
import time
from dataclasses import replace

import numpy as np
from common import parser, scratch, timed_command

import sightlore
from sightlore.concepts.features.index import Entry, Index, IndexedPhoto
from sightlore.concepts.features.regions import EncodedPhoto, Features, Regions
from sightlore.concepts.records import Photo
from sightlore.concepts.text.ngrams import read_phrases
from sightlore.concepts.text.words import Term
from sightlore.media.thumbnails import THUMBNAIL_SIZE

QUIET = sightlore.Reporter(quiet=True)
NAMED_SHARE = 0.05
NOISE = 0.3  # of the features' own spread


def perturbed(indexed: IndexedPhoto, rng: np.random.Generator) -> IndexedPhoto:
    photo = EncodedPhoto.from_bytes(indexed.regions)
    boxes, features, scene = vars(photo.regions).values()
    noise = NOISE * features.embeddings.std() * rng.standard_normal(features.matrix.shape)
    scene = scene + NOISE * scene.std() * rng.standard_normal(scene.shape)
    regions = Regions(boxes, Features(features.matrix + noise), scene)
    values = rng.bytes(3 * THUMBNAIL_SIZE**2)  # so that none is another's duplicate
    thumbnail = indexed.thumbnail[: -len(values)] + values
    return IndexedPhoto(thumbnail, replace(photo, regions=regions).to_bytes())


def large_index(real: Index, count: int) -> Index:
    photos, term, rng = real.photos(QUIET)[0], Term.parse("dog"), np.random.default_rng(0)
    pools = [[p for p in photos if term.occurs_in_any(p.texts) == named] for named in (0, 1)]
    chosen = [pools[k % round(1 / NAMED_SHARE) == 0] for k in range(count)]
    chosen = [pool[rng.integers(len(pool))] for pool in chosen]
    indexed, source = {photo.name: real.get(photo.path) for photo in photos}, scratch()
    index = Index(scratch(), replace(real.header, source=str(source)))
    names = [f"{k:09}.jpg" for k in range(count)]
    index.list_photos([Photo(source / n, n, p.texts) for n, p in zip(names, chosen, strict=True)])
    index.add(
        Entry(name, "", name, photo=perturbed(indexed[photo.name], rng))
        for name, photo in zip(names, chosen, strict=True)
    )
    return index


def learning(options: argparse.Namespace) -> None:
    made = sightlore.index(options.data / "photos/captioned")
    print(f"The real index: {made.bytes / made.photos / 1e3:.1f} kB a photo")
    seconds, _ = timed_command("index", options.data / "photos/captioned")
    print(f"index again, on {made.photos} unchanged photos: {seconds:.1f} s")
    for count in options.sizes:
        index, model = large_index(Index(made.path), count), scratch()
        seconds, memory = timed_command("learn", "dog", "--from", index.folder, "--out", model)
        score = sightlore.load(model).evaluate(options.data / "photos/voc-test")
        figures = f"{seconds:.1f} s, {memory:.2f} GB, dog AP {score.mean_average_precision:.1f}"
        print(f"learn from {count} photos: {figures}", flush=True)
        shutil.rmtree(index.folder)


def ngrams(options: argparse.Namespace) -> None:
    """Real 2-grams with made-up years. One in 35 is about the word, far more than in Google's."""
    with gzip.open(options.data / "ngrams/bigrams.csv.gz", "rt", encoding="utf-8") as lines:
        grams, rng = [line.rsplit(",", 1)[0] for line in lines], random.Random(0)
    rows = [(year, rng.randrange(900), rng.randrange(90)) for year in range(1960, 2010)]
    years = "\t".join(",".join(map(str, row)) for row in rows)
    layouts = {
        "2020": "".join(f"{gram}\t{years}\n" for gram in grams),
        "2012": "".join(f"{gram}\t{y}\t{a}\t{b}\n" for gram in grams for y, a, b in rows),
    }
    for layout, text in layouts.items():
        for suffix in ("txt", "gz"):
            content, file = text.encode(), scratch() / f"ngrams.{suffix}"
            copies = 300_000_000 // len(content)
            file.write_bytes((gzip.compress(content, 6) if suffix == "gz" else content) * copies)
            rates = []
            for words in (["dog"], "dog cat horse car boat".split()):
                start = time.perf_counter()
                read_phrases([file], list(map(Term.parse, words)), QUIET)
                rates.append(f"{copies * len(content) / (time.perf_counter() - start) / 1e6:.0f}")
            print(f"ngrams of {layout}, .{suffix}: {' and '.join(rates)} MB/s for 1 and 5 words")
            file.unlink()


def main() -> None:
    checks = {"ngrams": ngrams, "learning": learning}
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    arguments.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    options = arguments.parse_args()
    for name in options.only:
        checks[name](options)


if __name__ == "__main__":
    main()
