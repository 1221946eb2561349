"""What the command modules share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable
from typing import TypeAlias

from sightlore import defaults
from sightlore.reporting import printable

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def command(commands: Commands, run: Callable[[Namespace], None], summary: str) -> ArgumentParser:
    parser = commands.add_parser(run.__name__, help=summary, description=summary)
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder that learn made")
    parser.add_argument("--encoder", help="where the model's encoder is, if it has moved")


def add_encoder(parser: ArgumentParser) -> None:
    summary = "%(default)s (the default), or an OWL-ViT's hub name or folder"
    parser.add_argument("--encoder", default=defaults.ENCODER, help=summary)


def add_number(parser: ArgumentParser, flag: str, default: float, summary: str) -> None:
    text = f"{summary} (default: %(default)s)"
    parser.add_argument(flag, type=type(default), default=default, metavar="N", help=text)


def add_list(parser: ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=summary)


def say(line: str) -> None:
    print(printable(line))
