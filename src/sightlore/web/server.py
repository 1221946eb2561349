"""`serve`: the app on a socket."""

import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import waitress

from sightlore import defaults
from sightlore.errors import SightloreError
from sightlore.files import PathLike
from sightlore.plural import as_list
from sightlore.reporting import Reporter
from sightlore.web.access import is_loopback
from sightlore.web.app import MAX_UPLOAD, create_app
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
    """Run until interrupted. `folders` are the only folders of photos that the app may read."""
    place = Workspace(Path(workspace), list(map(Path, as_list(folders))), str(encoder))
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise SightloreError(f"Cannot listen on {shown}:{port} ({error}). Try --port 0.") from None
    token, queue = token_for(host), Queue(place)
    address = f"http://{shown}:{listener.getsockname()[1]}/{f'?token={token}' if token else ''}"
    (reporter or Reporter()).note(f"Sightlore is at {address}")
    try:
        with suppress(KeyboardInterrupt):
            app = create_app(place, queue, token)
            waitress.serve(
                app, sockets=[listener], threads=8, max_request_body_size=MAX_UPLOAD, _quiet=True
            )
    finally:
        listener.close()
        queue.close()


def token_for(host: str) -> str | None:
    made = None if is_loopback(host) else secrets.token_urlsafe(24)
    return os.environ.get("SIGHTLORE_TOKEN") or made
