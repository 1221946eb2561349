"""Models: listing, showing, trying, renaming, deleting and downloading."""

import io
import zipfile
from contextlib import suppress

from flask import Flask, request, send_file
from werkzeug import Response

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.parallel import sharing_cores
from sightlore.concepts.json_views import Json, detections_view, model_view
from sightlore.media.palette import COLOURS, concept_colours
from sightlore.web import model_library
from sightlore.web.jobs import Queue
from sightlore.web.messages import for_app
from sightlore.web.orders import check_fields
from sightlore.web.pictures import boxed_jpeg, jpeg_response
from sightlore.web.review.entry import photo_id
from sightlore.web.review.relearning import read_model_files
from sightlore.web.workspace import Missing, Workspace

ATLAS_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


def add_model_routes(app: Flask, queue: Queue) -> None:
    workspace = queue.workspace

    def colour(name: str, concept: str) -> str:
        return _colours(workspace, name).get(concept, COLOURS[0])

    @app.get("/api/models")
    def models() -> Json:
        return {"models": workspace.model_names()}

    @app.get("/api/summaries")
    def summaries() -> Json:
        return {"models": model_library.summaries(queue)}

    @app.get("/api/models/<name>")
    def model(name: str) -> Json:
        return _full_view(workspace, name)

    @app.post("/api/models/<name>/rename")
    def rename(name: str) -> Json:
        wanted = check_fields(request.get_json(), {"name": str}, {"name"})["name"]
        return {"name": model_library.rename(queue, name, wanted)}

    @app.delete("/api/models/<name>")
    def delete(name: str) -> Json:
        model_library.delete(queue, name)
        return {}

    @app.get("/api/models/<name>/download")
    def download_model(name: str) -> Response:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for file, part in read_model_files(workspace.model_path(name)).items():
                archive.writestr(f"{name}/{file}", part)
        content.seek(0)
        return send_file(content, as_attachment=True, download_name=f"{name}.zip")

    @app.get("/api/models/<name>/atlas")
    def atlas(name: str) -> Response:
        if not (file := workspace.model(name).atlas).is_file():
            raise Missing("The model has no atlas. Learning it again makes one.")
        response = send_file(file)
        response.headers["Content-Security-Policy"] = ATLAS_POLICY
        return response

    @app.get("/api/models/<name>/photo")
    def photo(name: str) -> Response:
        file, box = request.args.get("file"), request.args.getlist("box", type=float)
        if not (wanted := [p for p in workspace.config(name).photos if p.name == file]):
            raise Missing("The model has no such photo.")
        if not (workspace.may_read(wanted) and wanted[0].path.exists()):
            wanted = [p for p in workspace.located(name)[0].photos if p.name == file]
        shade = colour(name, request.args.get("concept", ""))
        return jpeg_response(boxed_jpeg(wanted[0].path, box, shade))

    @app.get("/api/models/<name>/preview")
    def preview(name: str) -> Response:
        if not (kept := workspace.previews(name).get(request.args.get("file", ""))):
            raise Missing("The model keeps no picture of that photo.")
        box, shade = (
            request.args.getlist("box", type=float),
            colour(name, request.args.get("concept", "")),
        )
        return jpeg_response(boxed_jpeg(kept.jpeg, box, shade, kept.width))

    @app.get("/api/models/<name>/cover")
    def cover(name: str) -> Response:
        previews, place = workspace.previews(name), request.args.get("number", 0, int)
        turns = sorted(
            (rank, k, concept.name, example)
            for k, concept in enumerate(workspace.model(name).concepts)
            for rank, example in enumerate(concept.variants[0].examples)
            if example.file in previews
        )
        if not turns:
            raise Missing("The model keeps no pictures.")
        *_, concept, example = turns[place % len(turns)]
        kept = previews[example.file]
        jpeg = boxed_jpeg(kept.jpeg, example.box, colour(name, concept), kept.width)
        return jpeg_response(jpeg, lasting="changed" in request.args)

    @app.post("/api/models/<name>/detect")
    def detect(name: str) -> Json:
        try:
            min_score = float(request.args.get("min_score", defaults.MIN_SCORE))
        except ValueError:
            raise SightloreError("Give min_score as a number from 0 to 1.") from None
        photo = request.get_data()
        with sharing_cores():
            (found,) = workspace.model(name).detect_each([photo], min_score=min_score)
        return detections_view(found)


def _colours(workspace: Workspace, name: str) -> dict[str, str]:
    with suppress(SightloreError):
        return concept_colours(workspace.config(name).concepts)
    return concept_colours([concept.name for concept in workspace.model(name).concepts])


def _full_view(workspace: Workspace, name: str) -> Json:
    """A model whose photos are out of reach still has a page, with its atlas's pictures."""
    loaded, colours = workspace.model(name), _colours(workspace, name)
    view = model_view(loaded)
    view.update(notice="", excluded=[], credits={}, problem="")
    if agreement := view["agreement"]:
        agreement["summary"] = for_app(agreement["summary"], workspace)
    for concept, shown in zip(loaded.concepts, view["concepts"], strict=True):
        shown["colour"] = colours.get(concept.name, COLOURS[0])
        for variant, entry in zip(concept.variants, shown["variants"], strict=True):
            entry["examples"] = [
                vars(each) | {"id": photo_id(each.file)} for each in variant.examples
            ]
        for sense, entry in zip(concept.senses, shown["senses"], strict=True):
            entry["examples"] = [{"file": file, "id": photo_id(file)} for file in sense.photos]
    try:
        config = workspace.config(name)
        view |= {
            "notice": config.notice,
            "excluded": config.excluded_names + config.excluded_photos,
            "credits": {photo.name: vars(photo.credit) for photo in config.photos if photo.credit},
        }
        workspace.located(name)
    except SightloreError as error:
        view |= {
            "problem": for_app(str(error), workspace),
            "previews": list(workspace.previews(name)),
        }
    return view
