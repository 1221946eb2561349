"""The app: its pages, its routes, and how it refuses."""

import mimetypes
from collections.abc import Sequence

from flask import Flask
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from sightlore.common.errors import SightloreError
from sightlore.concepts.json_views import Json
from sightlore.shapes.tangram.solution import Solution
from sightlore.web.access import guard
from sightlore.web.connections import MAX_UPLOAD, TOO_LARGE
from sightlore.web.jobs import Queue
from sightlore.web.messages import failure_message
from sightlore.web.routes.jobs import add_job_routes
from sightlore.web.routes.models import add_model_routes
from sightlore.web.routes.review import add_review_routes
from sightlore.web.routes.sources import add_source_routes
from sightlore.web.routes.tangram import add_tangram_routes
from sightlore.web.workspace import Missing, Workspace

# Windows takes these from its registry, where other programs change them.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def create_app(
    workspace: Workspace, queue: Queue, token: str | None, puzzles: Sequence[Solution] = ()
) -> Flask:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD
    guard(app, token)

    @app.errorhandler(SightloreError)
    def refused(error: SightloreError) -> tuple[Json, int]:
        status = 404 if isinstance(error, Missing) else 400
        return {"error": failure_message(error, workspace)}, status

    @app.errorhandler(OSError)
    def broken(error: OSError) -> tuple[Json, int]:
        return {"error": failure_message(error, workspace)}, 500

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> tuple[Json, int]:
        return {"error": TOO_LARGE if error.code == 413 else error.description}, error.code or 500

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    for add_routes in (add_source_routes, add_model_routes, add_review_routes, add_job_routes):
        add_routes(app, queue)
    add_tangram_routes(app, workspace.recordings, puzzles)
    return app
