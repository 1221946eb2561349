"""The tangram page's silhouettes and recordings."""

import hashlib
import secrets
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from flask import Flask, abort, request

from sightlore.common.errors import SightloreError
from sightlore.common.files import write_whole
from sightlore.concepts.json_views import Json
from sightlore.media.images import open_picture
from sightlore.shapes.ink import WORKING_SIDE
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.readers import own_figures
from sightlore.shapes.tangram.recording import MAX_NAME, Recording, parse_recording, read_recording
from sightlore.shapes.tangram.solution import LARGEST_FIRST, Solution
from sightlore.web.workspace import Missing

LISTED_RECORDINGS = 48

Tagged = tuple[Json, dict[str, str]]


def add_tangram_routes(app: Flask, folder: Path, more_puzzles: Sequence[Solution]) -> None:
    puzzles, saving = [*own_figures(), *more_puzzles], threading.Lock()

    def stored() -> dict[str, Path]:
        return {file.stem: file for file in sorted(folder.glob("[!.]*.json"), reverse=True)}

    def path_of(key: str) -> Path:
        if key not in (files := stored()):
            raise Missing(f"There is no recording {key!r}.")
        return files[key]

    def keep(recording: Recording) -> str:
        key = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        write_whole({folder / f"{key}.json": recording.to_bytes()})
        return key

    @app.get("/api/tangram")
    def tangram() -> Json:
        silhouettes = [{"name": p.name, "tans": p.layout.round(1).tolist()} for p in puzzles]
        return {"puzzles": silhouettes} | recordings()

    @app.get("/api/tangram/recordings")
    def recordings() -> Json:
        files, offset = list(stored().items()), max(0, request.args.get("offset", 0, int))
        page = [_summary(key, file) for key, file in files[offset : offset + LISTED_RECORDINGS]]
        return {"recordings": page, "total": len(files)}

    @app.post("/api/tangram/recordings")
    def begin() -> tuple[Json, int]:
        order = request.get_json()
        if isinstance(order, dict) and "snapshots" in order:
            recording = parse_recording(order, "The request")
        else:
            recording = _scattered(order.get("puzzle") if isinstance(order, dict) else "", puzzles)
        return {"id": keep(recording)}, 201

    @app.post("/api/tangram/puzzles")
    def begin_from_image() -> tuple[Json, int]:
        from sightlore.shapes.tangram.solving import solve

        found = solve(open_picture(request.get_data(), at_least=WORKING_SIDE).pixels)
        name = request.args.get("name", "").strip()[:MAX_NAME] or None
        puzzle = Solution(found.recording.snapshots[-1], LARGEST_FIRST, name)
        return {"id": keep(_scattered(0, [puzzle])), "solved": found.solved, "iou": found.iou}, 201

    @app.get("/api/tangram/recordings/<key>/hint")
    def hint(key: str) -> Json:
        from sightlore.shapes.tangram.hints import next_move

        tan, corners = next_move(read_recording(path_of(key)))
        return {"tan": tan, "corners": corners.round(4).tolist()}

    @app.get("/api/tangram/recordings/<key>")
    def recording(key: str) -> Tagged:
        found = read_recording(path_of(key))
        return found.to_json(), {"ETag": _tag(found), "Cache-Control": "no-store"}

    @app.get("/api/tangram/recordings/<key>/faults")
    def faults(key: str) -> Json:
        return _verdict(read_recording(path_of(key)))

    @app.post("/api/tangram/recordings/<key>")
    def save(key: str) -> Tagged:
        sent = parse_recording(request.get_json(), "The request")
        with saving:
            path, seen = path_of(key), request.headers.get("If-Match")
            if seen and _tag(read_recording(path)) not in (seen, _tag(sent)):
                abort(412, "The recording has changed since it was read. Read it again.")
            write_whole({path: sent.to_bytes()})
        return _verdict(sent), {"ETag": _tag(sent)}

    @app.delete("/api/tangram/recordings/<key>")
    def delete_recording(key: str) -> Json:
        with saving:
            path_of(key).unlink()
        return {}


def _scattered(number: object, puzzles: Sequence[Solution]) -> Recording:
    if not (number is None or (type(number) is int and 0 <= number < len(puzzles))):
        raise SightloreError(f'Give "puzzle" as null, or a number below {len(puzzles)}.')
    rng = np.random.default_rng()
    solution = generate_solution(rng) if number is None else puzzles[number]
    tans = Solution(solution.layout, solution.order).trace("disorder", rng)[0]
    return Recording(solution.name, None if number is None else solution.layout, tans[None])


def _summary(key: str, file: Path) -> Json:
    try:
        found = read_recording(file)
    except SightloreError as error:
        return {"id": key, "error": str(error).replace(str(file), file.name)}
    tans = found.snapshots[-1].round(4).tolist()
    return {"id": key, "name": found.name, "solved": found.solved, "tans": tans}


def _verdict(recording: Recording) -> Json:
    if recording.solved:
        return {"solved": True}
    return {
        "solved": False,
        "faults": [{"tan": k, "fault": v} for k, v in recording.faults.items()],
    }


def _tag(recording: Recording) -> str:
    content = ascii(recording.name).encode() + (recording.snapshots.round(4) + 0.0).tobytes()
    return f'"{hashlib.sha256(content).hexdigest()[:16]}"'
