"""New figures, grown one tan at a time along shared edges."""

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.shapes.polygons import gaps, turned
from sightlore.shapes.tangram.geometry import AREAS, BOARD, CORNERS, TANS, TURN, centred, mirrored
from sightlore.shapes.tangram.solution import Solution

CANDIDATES = 40
WIDEST = 0.9 * BOARD


def generate_solution(rng: np.random.Generator) -> Solution:
    """A connected figure without overlap, anywhere from sprawling to compact."""
    while True:
        # People tend to begin with the large tans.
        order = np.argsort(-np.log(AREAS) - rng.gumbel(size=len(TANS))).tolist()
        if (layout := _grow(order, rng)) is not None:
            return Solution(centred(layout), tuple(order))


def _grow(order: list[int], rng: np.random.Generator) -> Floats | None:
    compactness = rng.uniform(0, 4)
    layout = np.zeros_like(TANS)
    turns = 3 * rng.integers(8) if rng.random() < 0.8 else rng.integers(24)
    layout[order[0]] = turned(TANS[order[0]], np.radians(TURN * turns))
    for count, tan in enumerate(order[1:], 1):
        placed = layout[order[:count]]
        poses = _along_edges(tan, placed, CORNERS[order[:count]], rng)
        apart = gaps(poses, placed)  # (candidates, placed)
        low = np.minimum(poses.min(axis=1), placed.min(axis=(0, 1)))
        high = np.maximum(poses.max(axis=1), placed.max(axis=(0, 1)))
        allowed = (apart.min(axis=1) > -1e-6) & ((high - low).max(axis=1) < WIDEST)
        if not allowed.any():
            return None
        preference = compactness * (apart < 1e-6).sum(axis=1) + rng.gumbel(size=CANDIDATES)
        layout[tan] = poses[np.where(allowed, preference, -np.inf).argmax()]
    return layout


def _along_edges(tan: int, placed: Floats, corners: np.ndarray, rng: np.random.Generator) -> Floats:
    """Poses (candidates, 4, 2) with one edge against a placed edge, flush at an end or centred."""
    host = rng.integers(len(placed), size=CANDIDATES)
    start, end = _random_edges(placed[host], corners[host], rng)
    shapes = np.stack([TANS[tan], mirrored(tan)])[rng.integers(2, size=CANDIDATES)]
    own_end, own_start = _random_edges(shapes, np.full(CANDIDATES, CORNERS[tan]), rng)
    along = rng.choice([0, 0.5, 1], size=(CANDIDATES, 1), p=[0.44, 0.12, 0.44])
    angle = _direction(end - start) - _direction(own_end - own_start)
    pivot = own_start + along * (own_end - own_start)
    return np.asarray(
        turned(shapes - pivot[:, None], angle) + (start + along * (end - start))[:, None]
    )


def _random_edges(
    polygons: Floats, corners: np.ndarray, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    each, edge = np.arange(len(polygons)), rng.integers(corners)
    return polygons[each, edge], polygons[each, (edge + 1) % corners]


def _direction(vectors: Floats) -> Floats:
    return np.asarray(np.arctan2(vectors[:, 1], vectors[:, 0]))
