"""`sightlore fewshot`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import sightlore
from sightlore.cli.commands import Commands, add_choice, add_number, add_seed, command, group, say
from sightlore.cli.summary import print_path
from sightlore.common import defaults

CLASSES = "a folder for each class"
SHOWN_CONFUSIONS = 8


def add_commands(commands: Commands) -> None:
    commands = group(commands, "fewshot", "recognise symbols, glyphs and icons from a few examples")
    parser = command(commands, fit, "make a recogniser from one example a class, or more")
    option = parser.add_argument
    option("examples", metavar="EXAMPLES", help=CLASSES)
    option("--out", required=True, metavar="MODEL", help="the model's folder")
    encoders = "the shipped stroke network, SigLIP or both; auto goes by the examples"
    add_choice(parser, "--encoder", defaults.SYMBOL_ENCODERS, encoders)
    option(
        "--start",
        metavar="WEIGHTS",
        help="pretrained weights: glyphs (the default), tangram, scratch, or a folder from train",
    )
    option("--view", choices=defaults.VIEWS, help="how an image is preprocessed (default: drawing)")
    _add_network(parser, "train this network on the examples")
    option(
        "--steps",
        type=int,
        metavar="N",
        help=f"training steps (default: {defaults.CLASSIFIER_STEPS})",
    )
    option("--any-way-up", action="store_true", help="augment with rotations and flips")

    parser = _with_model(command(commands, add, "add classes or examples to a recogniser"))
    parser.add_argument("examples", metavar="EXAMPLES", help=CLASSES)
    parser.add_argument("--out", metavar="MODEL", help="write a new model, and keep the old one")

    parser = _with_model(command(commands, predict, "classify each image"))
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="an image, or a folder of them")
    _add_reject(parser)

    parser = _with_model(command(commands, find, "box and name the known symbols on whole pages"))
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a page, or a folder of them")
    add_number(parser, "--min-score", defaults.MIN_SCORE, "the least score of a box, from 0 to 1")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="save each page there, with boxes")

    parser = _with_model(command(commands, evaluate, "measure accuracy on labelled images"))
    parser.add_argument("labelled", metavar="FOLDER", help=CLASSES)
    _add_reject(parser)

    parser = _with_model(command(commands, export, "write a recogniser as ONNX"))
    parser.add_argument("--out", required=True, metavar="FILE", help="a new file")

    parser = command(commands, train, "train an encoder on many classes, for fit --start")
    option = parser.add_argument
    option("classes", metavar="CLASSES", help=f"{CLASSES}, a zip of them, or an IDX file of images")
    option("--out", required=True, metavar="DIR", help="for the weights and the loss plot")
    add_choice(parser, "--method", defaults.FEWSHOT_METHODS, "the training method")
    option(
        "--start",
        default=defaults.TANGRAM_START,
        metavar="WEIGHTS",
        help="pretrained weights, or scratch (default: %(default)s)",
    )
    add_choice(parser, "--view", defaults.VIEWS, "how an image is preprocessed")
    _add_network(parser, "the architecture, with --start scratch")
    add_number(parser, "--way", defaults.WAY, "classes in an episode")
    add_number(parser, "--shot", defaults.SHOT, "support examples of each class")
    add_number(parser, "--tasks", defaults.TASKS, "episodes a step")
    add_number(parser, "--steps", defaults.ROUNDS, "training steps")


def fit(options: Namespace) -> None:
    model = sightlore.fewshot.fit(
        options.examples,
        out=options.out,
        encoder=options.encoder,
        start=options.start,
        view=options.view,
        network=options.network,
        side=options.side,
        steps=options.steps,
        any_way_up=options.any_way_up,
        seed=options.seed,
    )
    _print_model(model, options.out, options.json)


def add(options: Namespace) -> None:
    model = sightlore.fewshot.add(options.model, options.examples, out=options.out)
    _print_model(model, options.out or options.model, options.json)


def predict(options: Namespace) -> None:
    for each in sightlore.fewshot.load(options.model).predict_each(
        options.images, reject=options.reject, keep=options.keep
    ):
        if options.json:
            print(json.dumps(asdict(each)))
        else:
            label = "(a page)" if each.page else each.label or "(none of these)"
            say(f"{each.confidence:.2f}  {label}  {each.file}")


def find(options: Namespace) -> None:
    from sightlore.media.drawing import DrawingFolder

    model, folder = (
        sightlore.fewshot.load(options.model),
        options.draw and DrawingFolder(options.draw),
    )
    for page in model.find_each(options.images, min_score=options.min_score):
        if folder:
            folder.add(Path(str(page.file)), page.detections)
        if options.json:
            print(json.dumps(page.to_json()))
            continue
        say(f"{page.file}{'' if page.detections else ': nothing found'}")
        for each in page.detections:
            say(f"  {each.score:.2f}  {each.concept}  {[round(edge) for edge in each.box]}")


def evaluate(options: Namespace) -> None:
    report = sightlore.fewshot.load(options.model).evaluate(
        options.labelled, reject=options.reject, keep=options.keep
    )
    if options.json:
        print(json.dumps(asdict(report)))
    else:
        _print_report("Accuracy", report)


def export(options: Namespace) -> None:
    print_path(sightlore.fewshot.load(options.model).export(options.out), options.json)


def train(options: Namespace) -> None:
    names = "out method start network side view way shot tasks steps seed".split()
    result = sightlore.fewshot.train(
        options.classes, **{name: getattr(options, name) for name in names}
    )
    if options.json:
        print(json.dumps(asdict(result), default=str))
        return
    if result.tuned:
        episodes = f"{options.way}-way {options.shot}-shot"
        say(f"{episodes} accuracy on {len(result.left_out)} classes left out, in %:")
        say(f"  {result.probe} before, by a linear probe")
        say(f"  {result.tuned} after")
    else:
        say(f"With fewer than {3 * options.way} classes, none was left out to measure on.")
    print_path(result.path, as_json=False)


def _print_model(model: "sightlore.fewshot.Recogniser", path: str, as_json: bool) -> None:
    if as_json:
        about = {"path": path, "classes": model.classes, "encoders": model.encoders.names}
        print(json.dumps(about | {"left_out": asdict(model.report)}))
        return
    say(f"{len(model.classes)} classes, {len(model.labels)} examples.")
    say(f"Encoders: {', '.join(model.encoders.names)}.")
    if model.report.images:
        _print_report("Leave-one-out accuracy", model.report)
    else:
        say("No class has an example to spare, so accuracy is not measured.")
    say(path)


def _print_report(title: str, report: "sightlore.fewshot.Report") -> None:
    say(f"{title}: {report.accuracy:.1%} of {report.images}")
    for each in report.confusions[:SHOWN_CONFUSIONS]:
        say(f"  {each.count:4}  {each.true} taken for {each.predicted or 'none of these'}")


def _with_model(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("model", metavar="MODEL", help="a folder that fewshot fit made")
    return parser


def _add_network(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("--network", choices=defaults.NETWORKS, help=summary)
    parser.add_argument("--side", type=int, metavar="N", help="input size in pixels, such as 224")
    add_seed(parser)


def _add_reject(parser: ArgumentParser) -> None:
    parser.add_argument("--reject", action="store_true", help='allow the answer "none of these"')
    parser.add_argument(
        "--keep",
        type=float,
        metavar="SHARE",
        help="reject, but keep this share of the known classes' images "
        f"(default: {defaults.KEEP_KNOWN})",
    )
