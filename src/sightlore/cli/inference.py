"""The commands that use a model."""

import json
from argparse import Namespace

import sightlore
from sightlore.cli.commands import (
    Commands,
    add_model,
    add_number,
    command,
    say,
)
from sightlore.cli.detect import add_detect
from sightlore.cli.summary import print_model
from sightlore.common import defaults
from sightlore.concepts.json_views import evaluation_view

SHOWN_CONFUSIONS = 8


def add_commands(commands: Commands) -> None:
    parser = command(commands, show, "list a model's concepts, variants and dropped phrases")
    parser.add_argument("model", metavar="MODEL", help="a folder that learn made")

    add_detect(commands)

    parser = command(commands, evaluate, "score a model against true boxes")
    add_model(parser)
    parser.add_argument("truth", metavar="TRUTH", help="a COCO, VOC or YOLO dataset")
    parser.add_argument("--images", metavar="DIR", help="the photos, if not beside the truth")
    parser.add_argument(
        "--split", help="train, val, test or all (default: test, else val, else all)"
    )
    add_number(parser, "--min-score", defaults.MIN_SCORE, "the threshold for precision and counts")

    parser = command(commands, review, "list the photos most worth checking")
    parser.add_argument("model", metavar="MODEL", help="a folder that learn made")
    add_number(parser, "--count", defaults.REVIEW_COUNT, "how many photos")


def show(options: Namespace) -> None:
    print_model(sightlore.load(options.model), options.json)


def evaluate(options: Namespace) -> None:
    model = sightlore.load(options.model, encoder=options.encoder)
    result = model.evaluate(
        options.truth, images=options.images, min_score=options.min_score, split=options.split
    )
    view = evaluation_view(result)
    if options.json:
        print(json.dumps(view))
        return
    say("   AP  AP50:95  Precision  Recall     F1   Found    True  Count error")
    for name, s in result.concepts.items():
        say(
            f"{s.average_precision:5.1f}  {s.average_precision_50_95:7.1f}  {s.precision:9.1f}  "
            f"{s.recall:6.1f}  {s.f1:5.1f}  {s.found:6}  {s.true:6}  "
            f"{s.count_error:11.2f}  {name}"
        )
    say(f"{view['mAP']:5.1f}  {view['mAP50_95']:7.1f}  mAP")
    for each in result.confusions[:SHOWN_CONFUSIONS]:
        say(f"  {each.count:4}  {each.true} taken for {each.found}")


def review(options: Namespace) -> None:
    for each in sightlore.review(options.model, options.count):
        say(json.dumps(vars(each)) if options.json else each.file)
