"""The labelling tool's routes. docs/web-api.md describes them."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from flask import Flask, request

from sightlore.common.errors import SightloreError
from sightlore.common.files import write_whole
from sightlore.concepts.json_views import Json
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.readers import own_figures
from sightlore.shapes.tangram.recording import Recording, parse_recording, read_recording
from sightlore.shapes.tangram.solution import Solution
from sightlore.web.workspace import Missing

LISTED_RECORDINGS = 48


def add_tangram_routes(app: Flask, folder: Path, more_puzzles: Sequence[Solution]) -> None:
    puzzles = [*own_figures(), *more_puzzles]

    def stored() -> dict[str, Path]:
        return {file.stem: file for file in sorted(folder.glob("[!.]*.json"), reverse=True)}

    def path_of(key: str) -> Path:
        if key not in (files := stored()):
            raise Missing(f"There is no recording {key!r}.")
        return files[key]

    @app.get("/api/tangram")
    def overview() -> Json:
        recordings = []
        for key, file in list(stored().items())[:LISTED_RECORDINGS]:
            try:
                view = read_recording(file).to_json()
            except SightloreError as error:
                recordings.append({"id": key, "error": str(error)})
                continue
            tans = view["snapshots"][-1]
            recordings.append(
                {"id": key, "name": view["name"], "solved": view["solved"], "tans": tans}
            )
        silhouettes = [{"name": p.name, "tans": p.layout.round(1).tolist()} for p in puzzles]
        return {"puzzles": silhouettes, "recordings": recordings}

    @app.post("/api/tangram/recordings")
    def begin() -> tuple[Json, int]:
        order, rng = request.get_json(), np.random.default_rng()
        number = order.get("puzzle") if isinstance(order, dict) else ""
        if not (number is None or (type(number) is int and 0 <= number < len(puzzles))):
            raise SightloreError(f'Give "puzzle" as null, or a number below {len(puzzles)}.')
        solution = generate_solution(rng) if number is None else puzzles[number]
        scattered = Solution(solution.layout, solution.order).trace("disorder", rng)[0]
        recording = Recording(
            solution.name, None if number is None else solution.layout, scattered[None]
        )
        key = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        write_whole({folder / f"{key}.json": recording.to_bytes()})
        return {"id": key}, 201

    @app.get("/api/tangram/recordings/<key>")
    def recording(key: str) -> Json:
        return read_recording(path_of(key)).to_json()

    @app.post("/api/tangram/recordings/<key>")
    def save(key: str) -> Json:
        path, sent = path_of(key), parse_recording(request.get_json(), "The request")
        write_whole({path: sent.to_bytes()})
        return {"solved": sent.solved}
