"""A recording: the tans' corners after each action, as a JSON file."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.media.archives import read_json
from sightlore.shapes.tangram.faults import find_faults
from sightlore.shapes.tangram.geometry import BOARD, TANS, are_tans
from sightlore.shapes.tangram.solution import Solution

FORMAT, VERSION = "sightlore-tangram", 1
MAX_ACTIONS = 2000
MAX_BYTES = 5_000_000
MAX_NAME = 200
NUDGE = 2.0  # board units


@dataclass(frozen=True)
class Recording:
    name: str | None
    target: Floats | None  # a layout whose silhouette is to be made; None when building freely
    snapshots: Floats  # (steps, 7, 4, 2)

    @cached_property
    def faults(self) -> dict[int, str]:
        return find_faults(self.snapshots[-1], self.target)

    @property
    def solved(self) -> bool:
        """The target's silhouette anywhere on the board or, without one, any connected figure."""
        return not self.faults and (self.target is not None or len(self.snapshots) > 1)

    def solution(self) -> Solution:
        # A tan went home when it last came to its final place. A later nudge does not count.
        final = self.snapshots[-1]
        off = np.linalg.norm(self.snapshots[..., None, :] - final[:, None], axis=4).min(axis=3)
        away = off.max(axis=2) > NUDGE  # (steps, tans)
        went_home = (away * np.arange(1, len(away) + 1)[:, None]).max(axis=0)
        order = tuple(np.argsort(went_home, kind="stable").tolist())
        return Solution(self.snapshots[-1], order, self.name, self.snapshots)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "name": self.name,
            "solved": self.solved,
            "target": None if self.target is None else self.target.round(4).tolist(),
            "snapshots": self.snapshots.round(4).tolist(),
        }

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_json(), separators=(",", ":")).encode()


def read_recording(path: Path) -> Recording:
    return parse_recording(read_json(path, MAX_BYTES), str(path))


def parse_recording(stored: Any, where: str) -> Recording:
    def refuse(cause: str) -> SightloreError:
        return SightloreError(f"{where} is not a usable tangram recording: {cause}.")

    def layouts(field: str, value: Any) -> Floats:
        try:
            corners = np.array(value, np.float64)
        except (TypeError, ValueError, OverflowError):
            corners = np.empty(0)
        if corners.shape[1:] != TANS.shape:
            raise refuse(f'"{field}" must give four [x, y] corners for each of seven tans')
        if len(corners) > MAX_ACTIONS:
            raise refuse(f"it has more than the limit of {MAX_ACTIONS} snapshots")
        if not (abs(corners - BOARD / 2) < 2 * BOARD).all():
            raise refuse(f'"{field}" has a corner far off the board')
        if not are_tans(corners):
            raise refuse(f'"{field}" has a piece that is not the tan that belongs there')
        return corners

    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise refuse(f'it does not say "format": "{FORMAT}"')
    if stored.get("version") != VERSION:
        raise refuse(f"this Sightlore reads version {VERSION} only, so upgrade it")
    name, target = stored.get("name"), stored.get("target")
    if not (name is None or (isinstance(name, str) and len(name) <= MAX_NAME)):
        raise refuse(f'"name" must be text of at most {MAX_NAME} characters')
    goal = None if target is None else layouts("target", [target])[0]
    return Recording(name or None, goal, layouts("snapshots", stored.get("snapshots")))
