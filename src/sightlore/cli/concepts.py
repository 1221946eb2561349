"""The commands that learn and use concepts."""

import json
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable
from pathlib import Path

import sightlore
from sightlore import defaults
from sightlore.reporting import printable


def add_commands(commands: "_SubParsersAction[ArgumentParser]") -> None:
    def command(run: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        parser = commands.add_parser(run.__name__, help=summary, description=summary)
        parser.set_defaults(run=run)
        parser.add_argument("--json", action="store_true", help="print one JSON object a line")
        return parser

    learning = command(learn, "learn concepts from photos that have no boxes")
    add = learning.add_argument
    add("concepts", nargs="+", metavar="CONCEPT", help='such as dog or "fire truck"')
    add("--from", dest="source", required=True, metavar="FOLDER", help="the photos and their text")
    add("--out", metavar="MODEL", help="the model's folder (default: named after the concepts)")
    add("--ngrams", nargs="+", default=[], metavar="FILE", help="Google Books Ngram files")
    add("--all", action="store_true", help="every photo shows the concept, whatever its text")
    add(
        "--max-variants",
        type=int,
        default=defaults.MAX_VARIANTS,
        metavar="N",
        help="for each concept, beside the plain one (default: %(default)s)",
    )
    add(
        "--max-photos",
        type=int,
        default=defaults.MAX_PHOTOS,
        metavar="N",
        help="learn from a sample of a larger folder (default: %(default)s)",
    )

    showing = command(show, "list a model's concepts, variants and dropped phrases")
    detecting = command(detect, "find a model's concepts in photos")
    evaluating = command(evaluate, "score a model against true boxes, by the VOC2007 rule")
    for parser in (showing, detecting, evaluating):
        parser.add_argument("model", metavar="MODEL", help="a folder that learn made")

    add = detecting.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a photo or a folder")
    add(
        "--min-score",
        type=float,
        default=defaults.MIN_SCORE,
        metavar="S",
        help="from 0 to 1 (default: %(default)s)",
    )
    add("--draw", type=Path, metavar="DIR", help="save each photo there, with its boxes")
    add("--no-cache", action="store_true", help="do not add these photos' regions to the cache")

    add = evaluating.add_argument
    add("truth", metavar="TRUTH", help="a PASCAL VOC folder or a COCO JSON file")
    add("--images", metavar="DIR", help="the photos, if they are not beside the truth")

    demonstrating = command(demo, "learn from a small synthetic collection, drawn on the spot")
    demonstrating.add_argument(
        "--out", default=defaults.DEMO_FOLDER, metavar="DIR", help="(default: %(default)s)"
    )

    for parser in (learning, demonstrating):
        parser.add_argument(
            "--encoder",
            default=defaults.ENCODER,
            help="%(default)s (the default), or an OWL-ViT's hub name or folder",
        )
    for parser in (detecting, evaluating):
        parser.add_argument("--encoder", help="where the model's encoder is, if it has moved")


def learn(options: Namespace) -> None:
    model = sightlore.learn(
        options.concepts,
        source=options.source,
        out=options.out,
        ngrams=options.ngrams,
        encoder=options.encoder,
        all_photos=options.all,
        max_variants=options.max_variants,
        max_photos=options.max_photos,
    )
    _print_model(model, options.json)


def demo(options: Namespace) -> None:
    _print_model(sightlore.demo(options.out, encoder=options.encoder), options.json)


def show(options: Namespace) -> None:
    _print_model(sightlore.load(options.model), options.json)


def detect(options: Namespace) -> None:
    from sightlore.concepts.drawing import DrawingFolder

    model = sightlore.load(options.model, encoder=options.encoder)
    drawings = DrawingFolder(options.draw) if options.draw else None
    photos = model.detect_each(
        options.images, min_score=options.min_score, cache=not options.no_cache
    )
    for photo in photos:
        if drawings:
            drawings.add(Path(str(photo.file)), photo.detections)
        if options.json:
            detections = [
                {"concept": d.concept, "variant": d.variant, "score": d.score, "box": d.box}
                for d in photo.detections
            ]
            print(json.dumps(vars(photo) | {"detections": detections}))
            continue
        _print(f"{photo.file}{'' if photo.detections else ': nothing found'}")
        for d in photo.detections:
            _print(f"  {d.score:.2f}  {d.variant}  [{', '.join(f'{v:.0f}' for v in d.box)}]")


def evaluate(options: Namespace) -> None:
    model = sightlore.load(options.model, encoder=options.encoder)
    result = model.evaluate(options.truth, images=options.images)
    mean = round(result.mean_average_precision, 1)
    each = {concept: round(value, 1) for concept, value in result.average_precision.items()}
    if options.json:
        print(json.dumps({"mAP": mean, "AP": each}))
        return
    for name, value in [*each.items(), ("mAP", mean)]:
        _print(f"{value:5.1f}  {name}")


def _print_model(model: "sightlore.Model", as_json: bool) -> None:
    if as_json:
        concepts = [
            {
                "name": concept.name,
                "photos": concept.photos,
                "basis": concept.basis,
                "variants": [
                    {
                        "name": v.name,
                        "phrases": v.phrases,
                        "photos": v.photos,
                        "components": v.components,
                    }
                    for v in concept.variants
                ],
                "dropped": list(map(vars, concept.dropped)),
                "dropped_photos": list(map(vars, concept.dropped_photos)),
            }
            for concept in model.concepts
        ]
        dropped = list(map(vars, model.dropped_photos))
        print(
            json.dumps({"concepts": concepts, "dropped_photos": dropped, "atlas": str(model.atlas)})
        )
        return
    for concept in model.concepts:
        _print(f"{concept.name}: {concept.photos} photos. {concept.basis}")
        for variant in concept.variants:
            others = ", ".join(phrase for phrase in variant.phrases if phrase != variant.name)
            _print(f"  {variant.photos:5}  {variant.name}{f'  (also {others})' if others else ''}")
        if concept.dropped:
            _print(f"  Phrases dropped: {len(concept.dropped)}")
    if model.dropped_photos:
        _print(f"Photos dropped before learning: {len(model.dropped_photos)}")
    _print(f"Atlas: {model.atlas}")


def _print(line: str) -> None:
    print(printable(line))
