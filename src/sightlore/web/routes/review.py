"""The review grid, the editor, and the loop of checking and learning."""

import time
from pathlib import Path

from flask import Flask, request
from werkzeug import Response

from sightlore.common.arguments import require_between, require_one_of
from sightlore.common.errors import SightloreError
from sightlore.concepts.json_views import Json
from sightlore.web.jobs import Queue
from sightlore.web.orders import NUMBER, check_fields, check_order, draft_config, options_of
from sightlore.web.pictures import LARGE, jpeg_of, jpeg_response, small_jpeg
from sightlore.web.review import views
from sightlore.web.review.entry import Entry
from sightlore.web.review.predicting import predict
from sightlore.web.review.proposals import propose
from sightlore.web.review.relearning import restore
from sightlore.web.review.state import Review
from sightlore.web.review.store import Store
from sightlore.web.workspace import QUIET

PAGE, LARGEST_PAGE = 60, 500
AHEAD = 3  # photos to check next


def add_review_routes(app: Flask, queue: Queue) -> None:
    improver, workspace = queue.improver, queue.workspace

    def opened(name: str) -> Review:
        review = improver.review(name)
        review.seen_at = time.monotonic()
        return review

    def shown(review: Review, entries: list[Entry]) -> list[Json]:
        if entries != review.wanted:
            review.wanted = entries
        return [views.photo_view(review, entry) for entry in entries]

    @app.post("/api/drafts")
    def draft() -> tuple[Json, int]:
        order = check_order(request.get_json(), workspace)
        if order["kind"] != "learn" or Path(order.get("source", "")) not in workspace.folders:
            raise SightloreError("To box photos yourself, choose a folder of them or upload one.")
        options_of(order, workspace)
        draft_config(order, workspace)
        with queue.naming(order) as name:
            Store(workspace.reviews / name).write("facts", {"order": order})
        return {"model": name}, 201

    @app.get("/api/models/<name>/review")
    def overview(name: str) -> Json:
        review = opened(name)
        if request.args.get("since", type=int) == review.revision:
            return views.status_view(review)
        with review.lock:
            return views.overview(review)

    @app.post("/api/models/<name>/review")
    def configure(name: str) -> Json:
        (review := opened(name)).configure(request.get_json())
        with review.lock:
            return views.overview(review)

    @app.post("/api/models/<name>/improve")
    def improve(name: str) -> Json:
        improver.ask(review := opened(name))
        return views.status_view(review)

    @app.post("/api/models/<name>/restore")
    def restore_model(name: str) -> Json:
        with queue.released(name):
            restore(review := opened(name))
        return views.status_view(review)

    @app.get("/api/models/<name>/photos")
    def photos(name: str) -> Json:
        offset, limit = request.args.get("offset", 0, int), request.args.get("limit", PAGE, int)
        require_between("limit", limit, 1, LARGEST_PAGE)
        with (review := opened(name)).lock:
            found = views.matching(review, request.args)
            answer = {"total": len(found), "revision": review.revision}
            if "ids" in request.args:
                return answer | {"ids": [entry.id for entry in found]}
            return answer | {"photos": shown(review, found[max(0, offset) :][:limit])}

    @app.post("/api/models/<name>/next")
    def check_next(name: str) -> Json:
        given = check_fields(request.get_json(), {"skip": [str]}, set())
        with (review := opened(name)).lock:
            review.inspect(found := views.next_to_check(review, set(given.get("skip", ())), AHEAD))
            return {
                "photos": shown(review, [e for e in found if not e.prediction.problem] or found)
            }

    @app.get("/api/models/<name>/photos/<key>")
    def one_photo(name: str, key: str) -> Json:
        with (review := opened(name)).lock:
            review.inspect([entry := review.entry(key)])
        if review.is_pending(entry):  # a person is waiting for it, whatever else is under way
            predict(review, [entry], QUIET)
        with review.lock:
            return views.photo_view(review, entry)

    @app.get("/api/models/<name>/photos/<key>/image")
    def image(name: str, key: str) -> Response:
        path, size = improver.review(name).entry(key).photo.path, request.args.get("size", "small")
        require_one_of("size", size, ("small", "large"))
        jpeg = small_jpeg(path) if size == "small" else jpeg_of(path, LARGE)
        return jpeg_response(jpeg, lasting=bool(request.args.get("content")))

    @app.post("/api/models/<name>/photos/<key>/propose")
    def proposals(name: str, key: str) -> Json:
        forms = {"x": NUMBER, "y": NUMBER, "concept": str}
        given, review = check_fields(request.get_json(), forms, set(forms)), opened(name)
        require_one_of("concept", given["concept"], review.basis.config.concepts)
        with review.lock:
            review.inspect([entry := review.entry(key)])
        require_between("x", given["x"], 0, entry.prediction.width)
        require_between("y", given["y"], 0, entry.prediction.height)
        return {"boxes": propose(review, entry, **given)}

    @app.post("/api/models/<name>/edits")
    def edit(name: str) -> Json:
        edits = check_fields(request.get_json(), {"edits": [dict]}, {"edits"})["edits"]
        with (review := opened(name)).lock:
            changes = review.edit(edits)
            touched = [review.entry(key) for key in dict.fromkeys(each["photo"] for each in edits)]
            return {
                "changes": changes,
                "photos": [views.photo_view(review, e) for e in touched[:PAGE]],
            }
