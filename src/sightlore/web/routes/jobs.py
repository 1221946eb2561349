"""Starting, watching and cancelling jobs."""

from flask import Flask, request, send_file
from werkzeug import Response

from sightlore.concepts.json_views import Json
from sightlore.web.jobs import Queue
from sightlore.web.pictures import jpeg_response, small_jpeg
from sightlore.web.workspace import Missing


def add_job_routes(app: Flask, queue: Queue) -> None:
    @app.get("/api/jobs")
    def jobs() -> Json:
        return {"jobs": [job.view() for job in queue.all()]}

    @app.post("/api/jobs")
    def submit() -> tuple[Json, int]:
        return queue.submit(request.get_json()).view(), 202

    @app.get("/api/jobs/<int:number>")
    def job(number: int) -> Json:
        return queue.get(number).view()

    @app.get("/api/jobs/<int:number>/photos/<key>")
    def job_photo(number: int, key: str) -> Response:
        if not (path := queue.get(number).photos.get(key)):
            raise Missing(f"Job {number} has no such photo.")
        return jpeg_response(small_jpeg(path))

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
