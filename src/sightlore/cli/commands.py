"""What the command modules share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable, Sequence
from typing import TypeAlias

from sightlore.common import defaults
from sightlore.common.reporting import printable

Commands: TypeAlias = "_SubParsersAction[ArgumentParser]"


def group(commands: Commands, name: str, summary: str) -> Commands:
    parser = commands.add_parser(name, help=summary, description=summary)
    return parser.add_subparsers(metavar="COMMAND", required=True)


def command(
    commands: Commands, run: Callable[[Namespace], None], summary: str, *, as_json: bool = True
) -> ArgumentParser:
    parser = commands.add_parser(run.__name__, help=summary, description=summary)
    parser.set_defaults(run=run)
    if as_json:
        parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder that learn made")
    parser.add_argument("--encoder", help="where the model's encoder is, if it has moved")


def add_encoder(parser: ArgumentParser, default: str | None = defaults.ENCODER) -> None:
    summary = f"{defaults.ENCODER} (the default), dinov2, or such a model's hub name or folder"
    parser.add_argument("--encoder", default=default, help=summary)


def add_fast(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fast",
        action="store_true",
        help="encode at a lower resolution: much faster, less accurate",
    )


def add_number(parser: ArgumentParser, flag: str, default: float, summary: str) -> None:
    text = f"{summary} (default: %(default)s)"
    parser.add_argument(flag, type=type(default), default=default, metavar="N", help=text)


def add_choice(
    parser: ArgumentParser,
    flag: str,
    choices: Sequence[str],
    summary: str,
    default: str | None = None,
) -> None:
    text = f"{summary} (default: %(default)s)"
    parser.add_argument(flag, choices=choices, default=default or choices[0], help=text)


def add_seed(parser: ArgumentParser) -> None:
    add_number(parser, "--seed", 0, "the same one gives the same result")


def add_address(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--workspace",
        default=defaults.WORKSPACE,
        metavar="DIR",
        help="where the app keeps its files (default: %(default)s)",
    )
    add(
        "--host",
        default=defaults.HOST,
        help="the address to listen on; any but loopback needs a token",
    )
    add_number(parser, "--port", defaults.PORT, "the port; 0 for any free one")


def add_list(parser: ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=summary)


def say(line: str) -> None:
    print(printable(line))
