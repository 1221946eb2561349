"""`sightlore tangram`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from sightlore.cli.commands import (
    Commands,
    add_address,
    add_choice,
    add_number,
    add_seed,
    command,
    group,
    say,
)
from sightlore.cli.summary import print_path
from sightlore.common import defaults

SOURCE = "recordings, images of silhouettes, the paper's solutions or KiloGram"


def add_commands(commands: Commands) -> None:
    commands = group(commands, "tangram", "solve, record, generate and pre-train on tangrams")
    parser = command(
        commands, label, "solve tangrams in the web app, recording each move", as_json=False
    )
    parser.add_argument("puzzles", nargs="*", metavar="SOURCE", help=f"more silhouettes: {SOURCE}")
    add_address(parser)

    parser = command(commands, solve, "find the seven tans of a silhouette")
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a drawing, a photo or a folder")
    where = "gets a folder for each image, with a recording and a picture (default: %(default)s)"
    parser.add_argument("--out", default=defaults.SOLUTIONS_FOLDER, metavar="DIR", help=where)

    parser = command(commands, generate, "make figures, with the frames of their solving")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder")
    add_number(parser, "--count", 100, "how many figures")
    add_number(parser, "--side", 224, "frame size in pixels")
    _add_variant(parser)

    parser = command(commands, pretrain, "pre-train a network on tangram figures and their solving")
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE", help=SOURCE)
    add("--out", required=True, metavar="DIR", help="for the weights and the loss plot")
    recipes = "also learn to tell sketched figures apart, or only the paper's two losses"
    add_choice(parser, "--recipe", defaults.PRETRAINING_RECIPES, recipes)
    add("--glove", metavar="FILE", help="word vectors, to learn what named figures mean")
    add_number(parser, "--generated", defaults.GENERATED_FIGURES, "generated figures to add")
    add_choice(parser, "--network", defaults.NETWORKS, "the architecture")
    add("--side", type=int, metavar="N", help="input size in pixels (default: the smallest)")
    add_number(parser, "--steps", defaults.PRETRAINING_STEPS, "training steps")
    _add_variant(parser)


def label(options: Namespace) -> None:
    from sightlore.web.server import label

    label(options.workspace, puzzles=options.puzzles, host=options.host, port=options.port)


def solve(options: Namespace) -> None:
    from sightlore.shapes.tangram.solving import solve_each

    for found in solve_each(options.images):
        folder = found.save(options.out)
        if options.json:
            print(json.dumps(found.to_json() | {"path": str(folder)}))
        else:
            verdict = "solved" if found.solved else "no solution found; its nearest fit"
            say(f"{found.file}: {verdict}, with IoU {found.iou:.3f}, in {folder}")


def generate(options: Namespace) -> None:
    from sightlore.shapes.tangram.generated_folder import generate

    folder = generate(
        options.out, options.count, variant=options.variant, side=options.side, seed=options.seed
    )
    print_path(folder, options.json)


def pretrain(options: Namespace) -> None:
    from sightlore.shapes.tangram.pretraining import pretrain

    result = pretrain(
        options.sources,
        out=options.out,
        recipe=options.recipe,
        variant=options.variant,
        glove=options.glove,
        generated=options.generated,
        network=options.network,
        side=options.side,
        steps=options.steps,
        seed=options.seed,
    )
    if options.json:
        print(json.dumps(asdict(result), default=str))
        return
    for what, tau in (("generated", result.generated_tau), ("given", result.given_tau)):
        if tau is not None:
            say(f"Kendall tau on {what} puzzles left out: {tau:.3f}")
    if result.name_rank is not None:
        say(f"The true name ranks above {result.name_rank:.0%} of the others (chance: 50%)")
    print_path(result.path, as_json=False)


def _add_variant(parser: ArgumentParser) -> None:
    add_choice(
        parser, "--variant", defaults.TRACE_VARIANTS, "all tans at each step, or those placed"
    )
    add_seed(parser)
