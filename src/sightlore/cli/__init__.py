"""The `sightlore` command. It parses, calls the library and prints."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sightlore.cli import fewshot, inference, phrases, progress, sharing, storage, tangram, training
from sightlore.common.cache import cache_root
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
        return _fail(_in_words(error))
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


def _in_words(error: OSError) -> str:
    cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    if error.filename and Path(str(error.filename)).is_relative_to(cache_root()):
        return f"{cause} That is in the cache. Clear it, or move it with SIGHTLORE_CACHE."
    return f"{cause} Free some space, and run again." if error.errno == errno.ENOSPC else cause


def _fail(message: str) -> int:
    print(f"sightlore: {printable(message)}", file=sys.stderr)
    return 1
