"""The routes. docs/web-api.md describes them."""

import os
from collections.abc import Sequence
from dataclasses import asdict

from flask import Flask, request, send_file
from PIL import ImageDraw
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.concepts.json_views import Json, detections_view, model_view
from sightlore.media.images import open_picture
from sightlore.media.thumbnails import as_jpeg
from sightlore.shapes.tangram.solution import Solution
from sightlore.web.access import guard
from sightlore.web.jobs import Queue
from sightlore.web.tangram_routes import add_tangram_routes
from sightlore.web.workspace import Missing, Workspace

MAX_UPLOAD = 50_000_000
ATLAS_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


def create_app(
    workspace: Workspace, queue: Queue, token: str | None, puzzles: Sequence[Solution] = ()
) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD
    guard(app, token)

    @app.errorhandler(SightloreError)
    def refused(error: SightloreError) -> tuple[Json, int]:
        return {"error": str(error)}, 404 if isinstance(error, Missing) else 400

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/sources")
    def sources() -> Json:
        has_searxng = bool(os.environ.get("SIGHTLORE_SEARXNG_URL"))
        services = [name for name in defaults.SERVICES if name != "searxng" or has_searxng]
        return {"services": services, "folders": list(map(str, workspace.folders))}

    @app.post("/api/uploads")
    def upload() -> tuple[Json, int]:
        key, picture = workspace.store_upload(request.get_data())
        return {"upload": key, "width": picture.width, "height": picture.height}, 201

    _add_model_routes(app, workspace)
    _add_job_routes(app, queue)
    add_tangram_routes(app, workspace.recordings, puzzles)
    return app


def _add_model_routes(app: Flask, workspace: Workspace) -> None:
    @app.get("/api/models")
    def models() -> Json:
        return {"models": workspace.model_names()}

    @app.get("/api/models/<name>")
    def model(name: str) -> Json:
        loaded, config = workspace.model(name), workspace.config(name)
        view = model_view(loaded)
        for concept, shown in zip(loaded.concepts, view["concepts"], strict=True):
            for variant, entry in zip(concept.variants, shown["variants"], strict=True):
                entry["examples"] = list(map(vars, variant.examples))
            for sense, entry in zip(concept.senses, shown["senses"], strict=True):
                entry["examples"] = [{"file": file} for file in sense.photos]
        return view | {
            "notice": config.notice,
            "excluded": config.excluded_phrases + config.excluded_photos,
            "credits": {photo.name: vars(photo.credit) for photo in config.photos if photo.credit},
        }

    @app.get("/api/models/<name>/atlas")
    def atlas(name: str) -> Response:
        response = send_file(workspace.model(name).atlas)
        response.headers["Content-Security-Policy"] = ATLAS_POLICY
        return response

    @app.get("/api/models/<name>/photo")
    def photo(name: str) -> Response:
        wanted = [p for p in workspace.config(name).photos if p.name == request.args.get("file")]
        if not wanted:
            raise Missing("The model has no such photo.")
        workspace.check_readable(wanted)
        picture = open_picture(wanted[0].path, at_least=400)
        box = request.args.getlist("box", type=float)
        if len(box) == 4 and 0 <= box[0] <= box[2] < 1e6 and 0 <= box[1] <= box[3] < 1e6:
            scaled = [value * picture.pixels.width / picture.width for value in box]
            line = max(2, max(picture.pixels.size) // 80)
            ImageDraw.Draw(picture.pixels).rectangle(scaled, outline="#ffd60a", width=line)
        return Response(as_jpeg(picture, 280), mimetype="image/jpeg")

    @app.post("/api/models/<name>/detect")
    def detect(name: str) -> Json:
        try:
            min_score = float(request.args.get("min_score", defaults.MIN_SCORE))
        except ValueError:
            raise SightloreError("Give min_score as a number from 0 to 1.") from None
        (found,) = workspace.model(name).detect_each([request.get_data()], min_score=min_score)
        return detections_view(found)


def _add_job_routes(app: Flask, queue: Queue) -> None:
    @app.get("/api/jobs")
    def jobs() -> Json:
        return {"jobs": list(map(asdict, queue.all()))}

    @app.post("/api/jobs")
    def submit() -> tuple[Json, int]:
        return asdict(queue.submit(request.get_json())), 202

    @app.get("/api/jobs/<int:number>")
    def job(number: int) -> Json:
        return asdict(queue.get(number))

    @app.post("/api/jobs/<int:number>/cancel")
    def cancel(number: int) -> Json:
        queue.cancel(queue.get(number))
        return job(number)

    @app.get("/api/jobs/<int:number>/download")
    def download(number: int) -> Response:
        export = queue.get(number)
        if not queue.download(export).is_file():
            raise Missing(f"Job {number} has nothing to download.")
        kind = export.order["format"]
        name = f"{export.model}.onnx" if kind == "onnx" else f"{export.model}-{kind}.zip"
        return send_file(queue.download(export), as_attachment=True, download_name=name)
