"""The `sightlore` command. It parses, calls the library and prints."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from sightlore.cli import fewshot, inference, phrases, progress, sharing, storage, tangram, training
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import printable


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None and sys.getfilesystemencoding() != "utf-8":
        # Arguments and file names are UTF-8 whatever the locale, which Python settles as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except SightloreError as error:
        return _fail(str(error))
    except BrokenPipeError:  # as in `| head`; the flush at exit would raise again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except KeyboardInterrupt:
        _fail("Interrupted. Run the same command again to resume.")
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sightlore", description="Teach a computer to see something, with no labelling."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for subject in (training, inference, sharing, phrases, storage, tangram, progress, fewshot):
        subject.add_commands(commands)
    return parser


def _fail(message: str) -> int:
    print(f"sightlore: {printable(message)}", file=sys.stderr)
    return 1
