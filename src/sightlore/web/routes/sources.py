"""Where photos come from: services, folders and uploads."""

import os
import shutil
from pathlib import Path

from flask import Flask, request
from werkzeug import Response

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.concepts.json_views import Json
from sightlore.concepts.sources.folder import FolderSource
from sightlore.web import folder_uploads
from sightlore.web.jobs import Queue
from sightlore.web.model_library import users_of
from sightlore.web.orders import check_fields
from sightlore.web.pictures import jpeg_of, jpeg_response, size_of, small_jpeg
from sightlore.web.source_preview import preview
from sightlore.web.workspace import QUIET, file_in

SHOWN_SIDE = 1200


def add_source_routes(app: Flask, queue: Queue) -> None:
    workspace = queue.workspace
    folder_uploads.discard_unfinished(workspace)

    def uploaded(name: str) -> Path:
        if (folder := workspace.folder(name)) in workspace.given_folders:
            raise SightloreError("The app changes only folders that were uploaded to it.")
        return folder

    @app.get("/api/sources")
    def sources() -> Json:
        has_searxng = bool(os.environ.get("SIGHTLORE_SEARXNG_URL"))
        services = [name for name in defaults.SERVICES if name != "searxng" or has_searxng]
        folders = list(map(str, workspace.folders))
        own = folders[len(workspace.given_folders) :]
        return {"services": services, "folders": folders, "uploaded": own}

    @app.get("/api/sources/preview")
    def source_preview() -> Json:
        return preview(workspace.folder(request.args.get("source", "")), workspace)

    @app.get("/api/sources/photo")
    def source_photo() -> Response:
        root = FolderSource(workspace.folder(request.args.get("source", ""))).root
        path = file_in(root, request.args.get("file", ""))
        if not path.is_relative_to(request.args["source"]):
            raise SightloreError("The source has no such photo.")
        return jpeg_response(small_jpeg(path))

    @app.delete("/api/sources")
    def delete_source() -> Json:
        folder = uploaded(request.args.get("source", ""))
        if users := users_of(queue, folder):
            raise SightloreError(f"These photos are in use. First delete {', '.join(users)}.")
        shutil.rmtree(folder)
        return {}

    @app.post("/api/uploads")
    def upload() -> tuple[Json, int]:
        key, picture = workspace.store_upload(request.get_data())
        return {"upload": key, "width": picture.width, "height": picture.height}, 201

    @app.get("/api/uploads/<key>")
    def upload_size(key: str) -> Json:
        width, height = size_of(workspace.upload(key))
        return {"upload": key, "width": width, "height": height}

    @app.get("/api/uploads/<key>/image")
    def upload_image(key: str) -> Response:
        return jpeg_response(jpeg_of(workspace.upload(key), SHOWN_SIDE), lasting=True)

    @app.post("/api/image")
    def as_read() -> Response:
        return jpeg_response(jpeg_of(request.get_data(), SHOWN_SIDE))

    @app.post("/api/collections")
    def begin_collection() -> tuple[Json, int]:
        return {"id": folder_uploads.begin(workspace)}, 201

    @app.post("/api/collections/<key>/files")
    def add_file(key: str) -> Json:
        name, offset = request.args.get("name", ""), request.args.get("offset", 0, int)
        folder_uploads.receive(workspace, key, name, offset, request.get_data())
        return {}

    @app.delete("/api/collections/<key>")
    def discard_collection(key: str) -> Json:
        folder_uploads.discard(workspace, key)
        return {}

    @app.post("/api/collections/<key>/finish")
    def finish_collection(key: str) -> Json:
        given = check_fields(request.get_json(), {"name": str, "into": str}, set())
        into = uploaded(given["into"]) if "into" in given else None
        folder = folder_uploads.finish(workspace, key, given.get("name", ""), into)
        try:
            FolderSource(folder).photos(QUIET)
        except SightloreError:
            if not into:
                shutil.rmtree(folder)
            raise
        return {"source": str(folder)}
