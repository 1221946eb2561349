"""The commands about what is kept on disk."""

import json
from argparse import Namespace

import sightlore
from sightlore.cli.commands import Commands, add_encoder, add_fast, command, say


def add_commands(commands: Commands) -> None:
    parser = command(commands, index, "encode a collection once, for learn")
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a folder of photos, or of img2dataset's shards")
    add("--out", metavar="INDEX", help="its folder (default: in the cache, where learn finds it)")
    add("--ray", metavar="ADDRESS", help="encode on this Ray cluster")
    add_encoder(parser)
    add_fast(parser)

    parser = command(commands, cache, "show the cache's size, or clear it")
    parser.add_argument(
        "action", nargs="?", choices=["size", "clear"], default="size", help="what to do"
    )


def index(options: Namespace) -> None:
    made = sightlore.index(
        options.source, out=options.out, encoder=options.encoder, fast=options.fast, ray=options.ray
    )
    summary = f"{made.photos} photos, {made.encoded} of them new, in {made.bytes / 1e6:,.1f} MB"
    view = vars(made) | {"path": str(made.path)}
    say(json.dumps(view) if options.json else f"{made.path}: {summary}")


def cache(options: Namespace) -> None:
    if options.action == "clear":
        sightlore.clear_cache()
    usage = sightlore.cache_usage()
    if options.json:
        say(json.dumps({"path": str(usage.path), "bytes": usage.bytes, "sections": usage.sections}))
        return
    for name, size in [*usage.sections.items(), (str(usage.path), usage.bytes)]:
        say(f"{size / 1e6:10,.1f} MB  {name}")
