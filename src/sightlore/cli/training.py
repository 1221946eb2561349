"""The commands that make and change models."""

import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import sightlore
from sightlore.cli.commands import (
    Commands,
    add_encoder,
    add_fast,
    add_list,
    add_model,
    add_number,
    command,
    group,
)
from sightlore.cli.summary import print_model, print_path
from sightlore.common import defaults


def add_commands(commands: Commands) -> None:
    parser = command(
        commands, learn, "learn concepts from the web or your photos, with few boxes or none"
    )
    add = parser.add_argument
    add(
        "concepts",
        nargs="*",
        metavar="CONCEPT",
        help='such as dog or "fire truck" (default: those of --boxes)',
    )
    add(
        "--from",
        dest="source",
        help=f"a folder, a video, an index, or {', '.join(defaults.SERVICES)} (default: commons)",
    )
    add("--out", metavar="MODEL", help="the model's folder (default: named after the concepts)")
    _add_corrections(parser)
    add_list(parser, "--license", "CODE", "only photos under these, such as cc0 by by-sa")
    add_list(parser, "--ngrams", "FILE", "Google Books Ngram files")
    add("--ngram-viewer", action="store_true", help="also ask the Ngram Viewer for phrases")
    add_list(parser, "--period", "DECADE", "also search for these, such as 1920s 1950s")
    add("--all", action="store_true", help="every photo shows the concept, whatever its text")
    add_number(parser, "--max-variants", defaults.MAX_VARIANTS, "the most, beside the plain one")
    budgets = f"{defaults.MAX_WEB_PHOTOS} from a search, {defaults.MAX_PHOTOS} from a folder"
    add("--max-photos", type=int, metavar="N", help=f"photos to learn from (default: {budgets})")
    add_encoder(parser, None)
    add_fast(parser)

    parser = command(commands, revise, "correct a model, or add photos, and learn it again")
    add_model(parser)
    _add_corrections(parser)
    add_list(parser, "--exclude-photo", "PHOTO", "by path, or by its name in the atlas")
    add_list(parser, "--restore", "NAME", "a phrase or photo that was excluded")
    add_list(parser, "--add", "FOLDER", "more photos, with their text")
    parser.add_argument("--photos", metavar="DIR", help="the model's photos, if they have moved")
    parser.add_argument("--out", metavar="MODEL", help="write a new model, and keep the old one")

    parser = command(commands, distill, "train a small, fast detector on a model's photos")
    add_model(parser)
    parser.add_argument("--out", required=True, metavar="SMALL", help="the small model's folder")
    add_number(parser, "--minutes", defaults.DISTILLING_MINUTES, "about how long to take")
    parser.add_argument("--photos", metavar="DIR", help="the model's photos, if they have moved")

    parser = command(commands, demo, "learn from a small synthetic collection, drawn on the spot")
    parser.add_argument(
        "--out",
        default=defaults.DEMO_FOLDER,
        metavar="DIR",
        help="its folder (default: %(default)s)",
    )
    add_encoder(parser)

    ngrams = group(commands, "ngrams", "Google Books Ngram tables")
    parser = command(ngrams, fetch, "fetch the words' phrases, for learn")
    parser.add_argument("words", nargs="+", metavar="WORD", help="such as horse")
    parser.add_argument("--yes", action="store_true", help="do not ask before downloading")


def learn(options: Namespace) -> None:
    model = sightlore.learn(
        options.concepts,
        source=options.source,
        out=options.out,
        **_annotations(options),
        exclude=options.exclude,
        sense=1 if options.sense is None else options.sense,
        licenses=options.license,
        ngrams=options.ngrams,
        ngram_viewer=options.ngram_viewer,
        periods=options.period,
        encoder=options.encoder,
        fast=options.fast,
        all_photos=options.all,
        max_variants=options.max_variants,
        max_photos=options.max_photos,
    )
    print_model(model, options.json)


def revise(options: Namespace) -> None:
    model = sightlore.revise(
        options.model,
        exclude=options.exclude,
        exclude_photos=options.exclude_photo,
        restore=options.restore,
        add=options.add,
        **_annotations(options),
        sense=options.sense,
        photos=options.photos,
        out=options.out,
        encoder=options.encoder,
    )
    print_model(model, options.json)


def distill(options: Namespace) -> None:
    small = sightlore.distill(
        options.model,
        options.out,
        minutes=options.minutes,
        photos=options.photos,
        encoder=options.encoder,
    )
    print_model(small, options.json)


def demo(options: Namespace) -> None:
    print_model(sightlore.demo(options.out, encoder=options.encoder), options.json)


def fetch(options: Namespace) -> None:
    def confirm(_: int) -> bool:
        if options.yes or not sys.stdin.isatty():
            return True
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    for table in sightlore.fetch_ngrams(options.words, confirm=confirm):
        print_path(table, options.json)


def _add_corrections(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--boxes",
        action="append",
        default=[],
        metavar="TRUTH",
        help="a COCO, VOC or YOLO dataset, whose photos are completely boxed",
    )
    lists: dict[str, Any] = {"nargs": "+", "action": "append", "default": []}
    summary = (
        "a photo or folder that shows it, or a box: PHOTO@x0,y0,x1,y1 or PHOTO@x0,y0,x1,y1:CONCEPT"
    )
    add("--example", metavar="PHOTO", help=summary, **lists)
    add(
        "--concept",
        action="append",
        default=[],
        help="which concept the examples show, if there are several",
    )
    add_list(parser, "--reject", "BOX", "a wrong box, written as for --example")
    add("--quick", action="store_true", help="tune only the encoder's heads: seconds, not minutes")
    add_list(parser, "--exclude", "PHRASE", "a variant or phrase to leave out, with its photos")
    add("--sense", type=int, metavar="N", help="which meaning of a searched word; 0 for all")


def _annotations(options: Namespace) -> dict[str, Any]:
    """One --concept serves every --example. Several go with them in order."""
    concepts, groups = options.concept or [None], options.example
    if len(concepts) not in (1, len(groups)):
        raise sightlore.SightloreError("Give --concept once, or once for each --example.")
    if len(options.boxes) > 1:
        raise sightlore.SightloreError(
            "Give --boxes once. Add a second dataset with `revise --boxes`."
        )
    paired = zip(groups, concepts * len(groups), strict=False)
    return {
        "boxes": options.boxes[0] if options.boxes else None,
        "examples": [_example(given, concept) for group, concept in paired for given in group],
        "rejected": [
            _example(given, None if concepts[1:] else concepts[0]) for given in options.reject
        ],
        "quick": options.quick,
    }


def _example(given: str, concept: str | None) -> "sightlore.Example":
    boxed = re.fullmatch(r"(.+)@" + ",".join([r"\s*(\d+(?:\.\d+)?)"] * 4) + "(?::(.+))?", given)
    if not boxed or Path(given).exists():
        return sightlore.Example(given, None, concept)
    x0, y0, x1, y1 = map(float, boxed.groups()[1:5])
    return sightlore.Example(boxed[1], (x0, y0, x1, y1), boxed[6] or concept)
