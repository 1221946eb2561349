"""The commands that hand a model on: as files, or through the web app."""

from argparse import Namespace

import sightlore
from sightlore.cli.commands import (
    Commands,
    add_address,
    add_choice,
    add_encoder,
    add_list,
    add_model,
    add_number,
    command,
)
from sightlore.cli.summary import print_path
from sightlore.common import defaults


def add_commands(commands: Commands) -> None:
    parser = command(commands, export, "write a model's boxed dataset, or its detector as ONNX")
    add_model(parser)
    add = parser.add_argument
    add("--format", required=True, choices=defaults.FORMATS, help="the layout to write")
    add("--out", required=True, metavar="PATH", help="a new folder, or for onnx a new file")
    add_choice(parser, "--variants", defaults.VARIANT_MODES, "how a dataset holds variants")
    add_number(parser, "--val-share", defaults.VAL_SHARE, "the share of photos in val")
    add_number(parser, "--min-score", defaults.MIN_SCORE, "the least score of an exported box")
    add(
        "--keep",
        choices=defaults.KEEP_MODES,
        help="every usable photo, or only those with no doubtful box (default: all for a folder, "
        "sure for the web)",
    )
    add_list(parser, "--license", "CODE", "only photos under these, such as cc0 by by-sa")
    add("--photos", metavar="DIR", help="the model's photos, if they have moved")

    parser = command(commands, serve, "run the web app", as_json=False)
    add_address(parser)
    add_list(parser, "--folder", "DIR", "folders of photos that the app may read")
    add_encoder(parser)


def export(options: Namespace) -> None:
    written = sightlore.export(
        options.model,
        options.format,
        options.out,
        variants=options.variants,
        val_share=options.val_share,
        min_score=options.min_score,
        keep=options.keep,
        licenses=options.license,
        photos=options.photos,
        encoder=options.encoder,
    )
    print_path(written, options.json)


def serve(options: Namespace) -> None:
    sightlore.serve(
        options.workspace,
        folders=options.folder,
        host=options.host,
        port=options.port,
        encoder=options.encoder,
    )
