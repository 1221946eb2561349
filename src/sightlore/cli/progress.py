"""`sightlore progress`."""

import json
from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path
from statistics import fmean

import sightlore
from sightlore.cli.commands import (
    Commands,
    add_choice,
    add_list,
    add_number,
    add_seed,
    command,
    group,
    say,
)
from sightlore.cli.summary import print_path
from sightlore.common import defaults
from sightlore.common.files import require_absent

ENCODER = "for photos: a timm ResNet-18's hub name or folder"


def add_commands(commands: Commands) -> None:
    commands = group(commands, "progress", "learn how finished something is, from demonstrations")
    parser = command(commands, fit, "learn a score from a few demonstrations")
    add = parser.add_argument
    add("demos", metavar="DEMOS", help="a folder of videos, or of folders of ordered frames")
    add("--out", required=True, metavar="MODEL", help="the model's folder")
    add_choice(
        parser,
        "--method",
        defaults.PROGRESS_METHODS,
        "score learning, max-entropy IRL or GAIL",
        defaults.PROGRESS_METHOD,
    )
    add(
        "--start",
        default=defaults.TANGRAM_START,
        metavar="WEIGHTS",
        help="pretrained weights: %(default)s (the default), tangram-disorder, "
        "tangram-fragment, scratch, or a folder from tangram pretrain",
    )
    add_choice(parser, "--frames", defaults.FRAME_KINDS, "what the frames are")
    add("--encoder", default=defaults.PHOTO_ENCODER, help=ENCODER)
    add_seed(parser)

    parser = _with_model(command(commands, score, "say how finished each frame is, from 0 to 1"))
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a frame, a folder of frames, or a video")
    add_number(parser, "--fps", defaults.FRAMES_A_SECOND, "frames a second of video; 0 for all")
    add("--plot", type=Path, metavar="PNG", help="also draw the scores, in order")
    add("--encoder", help=ENCODER)

    parser = command(commands, fold, "plan the folds for a garment")
    own = "a folder that progress fit made (default: the shipped model)"
    parser.add_argument("model", nargs="?", metavar="MODEL", help=own)
    parser.add_argument("image", metavar="IMAGE", help="a garment's photo or silhouette")
    add_choice(parser, "--policy", defaults.FOLD_POLICIES, "beam search, or the best next fold")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the plan and its pictures")

    parser = _with_model(command(commands, tidy, "find the moves that tidy a room"))
    parser.add_argument("room", metavar="ROOM", help="a JSON file")
    parser.add_argument("--out", metavar="DIR", help="a new folder for the moves, room and picture")

    parser = command(commands, rooms, "make demonstrations of tidying rooms")
    parser.add_argument("--out", required=True, metavar="DEMOS", help="a new folder")
    add_number(parser, "--count", 30, "how many demonstrations")
    add_list(
        parser, "--kind", "KIND", f"kinds of room: {', '.join(defaults.ROOM_KINDS)} (default: all)"
    )
    add_list(parser, "--like", "ROOM", "your own good rooms, in place of the grammar's")
    add_seed(parser)

    parser = _with_model(command(commands, export, "write the score as ONNX"))
    parser.add_argument("--out", required=True, metavar="FILE", help="a new file")
    parser.add_argument("--encoder", help=ENCODER)


def fit(options: Namespace) -> None:
    model = sightlore.progress.fit(
        options.demos,
        out=options.out,
        method=options.method,
        start=options.start,
        frames=options.frames,
        encoder=options.encoder,
        seed=options.seed,
    )
    taus, frames = model.facts.left_out, "photos" if model.facts.photo_encoder else "silhouettes"
    mean = fmean(taus.values()) if taus else None
    if options.json:
        print(
            json.dumps({"path": str(model.path), "frames": frames, "tau": mean, "left_out": taus})
        )
        return
    say(f"Learned from {frames}{', which show folds' * bool(model.facts.fold_policy)}.")
    if mean is None:
        say("With one demonstration, none can be left out to check the score.")
    else:
        say(f"Kendall tau on demonstrations left out in turn: {mean:.2f} (1 is perfect order)")
    for name in sorted(taus, key=taus.__getitem__)[:3]:
        if taus[name] < 1:
            say(f"  {taus[name]:5.2f}  {name}")
    print_path(model.path, as_json=False)


def score(options: Namespace) -> None:
    if options.plot:
        require_absent(options.plot)
    model, scores = sightlore.progress.load(options.model, encoder=options.encoder), []
    for file, own in groupby(model.score_each(options.images, fps=options.fps), lambda s: s.file):
        for scored in own:
            scores.append(scored)
            if options.json:
                print(json.dumps(scored.to_json()))
                continue
            moment = "" if scored.seconds is None else f" at {scored.seconds:.2f} s"
            curve = "" if scored.smoothed is None else f", smoothed {scored.smoothed:.3f}"
            doubt = "" if scored.familiar else "  (unlike the demonstrations)"
            say(f"{scored.score:.3f}  {file}{moment}{curve}{doubt}")
        if scored.seconds is not None and not options.json:
            done = "not done" if scored.done_at is None else f"done at {scored.done_at:.2f} s"
            say(f"{file}: {done}")
    if options.plot:
        sightlore.progress.plot(scores, options.plot)


def fold(options: Namespace) -> None:
    plan = sightlore.progress.load(options.model).fold(options.image, policy=options.policy)
    if options.out:
        plan.save(options.out)
    view = plan.to_json()
    if options.json:
        print(json.dumps({"file": options.image} | view))
        return
    say(f"{view['score']:.2f}  as it is{'' if plan.folds else ', which needs no fold'}")
    for step in view["steps"]:
        say(f"{step['score']:.2f}  fold the {step['moves']} at {step['axis']} {step['pixel']:.0f}")


def tidy(options: Namespace) -> None:
    result = sightlore.progress.load(options.model).tidy(options.room)
    if options.out:
        result.save(options.out)
    if options.json:
        print(json.dumps({"file": options.room} | result.to_json()))
        return
    for piece in (result.after.furniture[k] for k in result.changed):
        say(f"Move {piece.name} to ({piece.x:.2f}, {piece.y:.2f}), angle {piece.angle % 360:.0f}")
    say("Score: {:.2f} before, {:.2f} after".format(*result.scores))


def rooms(options: Namespace) -> None:
    from sightlore.shapes.rooms.untidying import make_rooms

    folder = make_rooms(
        options.out, options.count, kinds=options.kind, like=options.like, seed=options.seed
    )
    print_path(folder, options.json)


def export(options: Namespace) -> None:
    model = sightlore.progress.load(options.model, encoder=options.encoder)
    print_path(model.export(options.out), options.json)


def _with_model(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("model", metavar="MODEL", help="a folder that progress fit made")
    return parser
