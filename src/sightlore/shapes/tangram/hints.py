"""The next move of a recording, for someone who is stuck."""

import cv2
import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.shapes.tangram.faults import SLACK, find_faults
from sightlore.shapes.tangram.geometry import AREAS, KINDS, TANS
from sightlore.shapes.tangram.raster import BORDER, RESOLUTION, Raster
from sightlore.shapes.tangram.recording import Recording
from sightlore.shapes.tangram.solution import LARGEST_FIRST
from sightlore.shapes.tangram.solving import EXACT_IOU, fill

BUDGET = 400
INSIDE_SHARE = 0.95


def next_move(recording: Recording) -> tuple[int, Floats]:
    """A tan and its place. The tans that lie in the silhouette stay, if it can be solved so."""
    if recording.target is None or recording.solved:
        state = "is solved" if recording.solved else "has no silhouette"
        raise SightloreError(f"This figure {state}, so there is no hint for it.")
    now, goal = recording.snapshots[-1], recording.target
    if move := _move_towards(now, _around_placed(now, goal)) or _move_towards(now, goal, 1e-3):
        return move
    raise SightloreError("Every tan is in its place.")


def _around_placed(now: Floats, goal: Floats) -> Floats:
    origin = goal.min(axis=(0, 1)) - BORDER
    size = (np.ptp(goal, axis=(0, 1)) + 2 * BORDER)[::-1] * RESOLUTION
    empty = Raster(np.zeros(size.astype(int), np.float32), np.eye(3))
    mask = empty.covered(list(goal - origin)).astype(np.float32)
    seamless = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3)))
    raster = Raster(np.asarray(seamless, np.float32), np.eye(3))
    inside = {
        tan: corners
        for tan, corners in enumerate(now - origin)
        if raster.cover[raster.covered([corners])].sum() > INSIDE_SHARE * AREAS[tan] * RESOLUTION**2
    }
    if len(inside) in (0, len(TANS)) or all(_is_among(now[tan], goal) for tan in inside):
        return goal
    iou, layout = fill(raster, inside, BUDGET)
    return layout + origin if iou >= EXACT_IOU and not find_faults(layout + origin, goal) else goal


def _move_towards(now: Floats, goal: Floats, slack: float = SLACK) -> tuple[int, Floats] | None:
    for place in LARGEST_FIRST:
        if not _is_among(goal[place], now, slack):
            alike = np.flatnonzero(KINDS[place] == KINDS).tolist()
            spare = [tan for tan in alike if not _is_among(now[tan], goal, slack)]
            return (spare or alike)[0], goal[place]
    return None


def _is_among(tan: Floats, layout: Floats, slack: float = SLACK) -> bool:
    distances = np.linalg.norm(layout[:, :, None] - tan, axis=3)  # (tans, their corners, its own)
    farthest = np.maximum(distances.min(axis=1).max(axis=1), distances.min(axis=2).max(axis=1))
    return bool((farthest <= slack).any())
