"""`serve`: the app on a socket."""

import logging
import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import waitress

from sightlore.common import defaults
from sightlore.common.arguments import as_list
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.shapes.tangram.readers import read_solutions
from sightlore.shapes.tangram.solution import Solution
from sightlore.web.access import is_loopback
from sightlore.web.app import create_app
from sightlore.web.connections import create_patient_server
from sightlore.web.jobs import Queue
from sightlore.web.workspace import Workspace


def serve(
    workspace: PathLike = defaults.WORKSPACE,
    *,
    folders: Sequence[PathLike] = (),
    host: str = defaults.HOST,
    port: int = defaults.PORT,
    encoder: PathLike = defaults.ENCODER,
    reporter: Reporter | None = None,
) -> None:
    """Run until interrupted. `folders` are all that the app may read, but for its uploads."""
    place = Workspace(Path(workspace), list(map(Path, as_list(folders))), str(encoder))
    _run(place, [], "", host, port, reporter or Reporter())


def label(
    workspace: PathLike = defaults.WORKSPACE,
    *,
    puzzles: PathLike | Sequence[PathLike] = (),
    host: str = defaults.HOST,
    port: int = defaults.PORT,
    reporter: Reporter | None = None,
) -> None:
    """Run the app at its tangram page. `puzzles` adds silhouettes, from what `pretrain` reads."""
    reporter = reporter or Reporter()
    solutions = read_solutions(as_list(puzzles), reporter)
    place = Workspace(Path(workspace), [], defaults.ENCODER)
    reporter.note(f"Recordings are saved in {place.recordings}")
    _run(place, solutions, "#tangram", host, port, reporter)


def _run(
    place: Workspace,
    puzzles: Sequence[Solution],
    page: str,
    host: str,
    port: int,
    reporter: Reporter,
) -> None:
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise SightloreError(f"Cannot listen on {shown}:{port} ({error}). Try --port 0.") from None
    with listener, closing(Queue(place)) as queue, suppress(KeyboardInterrupt):
        token = token_for(host)
        address = f"http://{shown}:{listener.getsockname()[1]}/{f'?token={token}' if token else ''}"
        reporter.note(f"Sightlore is at {address}{page}")
        app = create_app(place, queue, token, puzzles)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a grid's photos do queue
        waitress.serve(app, sockets=[listener], _server=create_patient_server, _quiet=True)


def token_for(host: str) -> str | None:
    made = None if is_loopback(host) else secrets.token_urlsafe(24)
    return os.environ.get("SIGHTLORE_TOKEN") or made
