"""Filling a silhouette with the tans, by best-first search.

A convex corner of what is left can only be filled by a tan's corner, with an edge along its side.
So each step takes the sharpest corner and tries the few poses that fit there, at any angle.
"""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.polygons import turned
from sightlore.shapes.tangram.geometry import AREAS, CORNERS, KINDS, TANS, mirrored
from sightlore.shapes.tangram.raster import RESOLUTION, Raster, edges_of, rim_points

Placed = Mapping[int, Floats]  # corners by tan

SLIVER = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (4, 4))  # what is thinner counts as lost
SHORTEST_EDGE, BLUNTEST_TIP = 2.5, 5.0  # units
SNAP = np.radians(5)  # to the direction of the silhouette's own edges
DEEPEST_CUT = 2.5  # units by which a tan's rim may leave the free area
# Losses are areas. A placed tan is forgiven a share of its own, which draws the search deeper.
FORGIVEN, NEXT_CORNER_LOSS, CORNERS_TRIED = 0.05, 40.0, 3
EDGE_LOSS = 2.0  # a right move tends to leave a simple shape
SLIVER_LOSS = 0.25
WHOLE_STEPS = 25  # what judging a whole arrangement takes from the budget
_SHIFTS = np.mgrid[-2:3, -2:3].reshape(2, -1).T
_INRADII = np.array([4.14, 4.14, 7.07, 5.0, 5.86, 8.28, 8.28])


def _anchored() -> tuple[np.ndarray, Floats, Floats]:
    """Each distinct corner of each kind of tan at the origin, its next edge along x; its angle."""
    found = {}
    for tan in np.unique(KINDS).tolist():
        for shape in (TANS[tan], mirrored(tan)):
            for corner in range(CORNERS[tan]):
                ring = np.roll(shape[: CORNERS[tan]], -corner, axis=0) - shape[corner]
                ring = turned(ring, -np.arctan2(*ring[1, ::-1]))
                ring = np.vstack([ring, ring[-1:]])[:4]
                found[(ring.round(3) + 0.0).tobytes()] = tan, ring, np.arctan2(*ring[-1, ::-1])
    tans, shapes, angles = map(np.array, zip(*found.values(), strict=True))
    return tans, shapes, angles


_TANS, _SHAPES, _ANGLES = _anchored()


@dataclass(frozen=True)
class Corner:
    apex: Floats
    sides: tuple[float, float]  # the directions of its two sides; the wedge lies clockwise between


@dataclass(frozen=True)
class Remainder:
    """What some placed tans leave of the silhouette."""

    loss: float
    depth: Floats  # of each pixel, in units: how far inside the free area, or else negative
    corners: list[Corner]


def arrangements(silhouette: Raster, fixed: Placed, budget: int) -> Iterator[Placed]:
    """Whole ones as they are found, within `budget` steps, and last the fullest unfinished one."""
    grain, tick, seen = _grain(silhouette.mask), count(), set()
    fullest: tuple[float, Placed] = (np.inf, fixed)
    queue: list[tuple[float, int, Placed, Remainder | None, int]] = [
        (0, next(tick), fixed, None, 0)
    ]
    while queue and budget:
        priority, _, placed, left, tried = heapq.heappop(queue)
        if len(placed) == len(TANS):
            yield placed
            budget = max(0, budget - WHOLE_STEPS)
        elif left is None:
            budget -= 1
            left, area = _remainder(silhouette, placed), AREAS[list(placed)].sum()
            fullest = min(fullest, (left.loss - 0.3 * area, placed), key=lambda each: each[0])
            heapq.heappush(queue, (left.loss - FORGIVEN * area, next(tick), placed, left, 0))
        elif tried < len(left.corners):
            heapq.heappush(
                queue, (priority + NEXT_CORNER_LOSS, next(tick), placed, left, tried + 1)
            )
            for tan, pose, loss in _poses(left, left.corners[tried], placed, grain):
                more = {**placed, tan: pose}
                key = frozenset(
                    (KINDS[k], *(p.mean(0) // 1).tolist(), *(p.min(0) // 2).tolist())
                    for k, p in more.items()
                )
                if key not in seen:
                    seen.add(key)
                    estimate = priority + loss - FORGIVEN * AREAS[tan]
                    heapq.heappush(queue, (estimate, next(tick), more, None, 0))
    yield fullest[1]


def _grain(mask: Bools) -> Floats:
    """The directions, modulo 45 degrees, that the silhouette's edges share."""
    edges = np.concatenate(edges_of(mask, SHORTEST_EDGE) or [np.empty((0, 2, 2))])
    steps = edges[:, 1] - edges[:, 0]
    phases, weights = np.exp(8j * np.arctan2(steps[:, 1], steps[:, 0])), (steps**2).sum(axis=1)
    found = []
    while weights.sum() > 150:
        near = abs(np.angle(phases[:, None] / phases)) < 8 * 0.6 * SNAP
        group = near[(near @ weights).argmax()]
        found.append(np.angle((weights * phases)[group].sum()) / 8)
        weights = weights * (abs(np.angle(phases / np.exp(8j * found[-1]))) > 8 * SNAP) * ~group
    return np.array(found or [0.0])


def _remainder(silhouette: Raster, placed: Placed) -> Remainder:
    free = (silhouette.mask & ~silhouette.covered(list(placed.values()))).astype(np.uint8)
    opened = cv2.dilate(
        cv2.erode(free, SLIVER, anchor=(1, 1)), SLIVER[::-1, ::-1].copy(), anchor=(2, 2)
    )
    inside, outside = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (free, 1 - free))
    rest = [tan for tan in range(len(TANS)) if tan not in placed]
    areas = cv2.connectedComponentsWithStats(opened, connectivity=4)[2][1:, 4] / RESOLUTION**2
    # Every tan's area is a multiple of a small triangle's, so each free piece's must be too.
    odd = abs(areas - AREAS[0] * np.rint(areas / AREAS[0])) - 0.04 * areas - 2 * len(placed)
    cramped = _lack_of_room(inside / RESOLUTION, np.sort(_INRADII[rest])[::-1])
    loss = abs(free.sum() / RESOLUTION**2 - AREAS[rest].sum()) + odd.clip(0).sum() + 30 * cramped
    loss += SLIVER_LOSS * (free.sum() - opened.sum()) / RESOLUTION**2
    depth = (inside - outside - (free - 0.5)) / RESOLUTION
    outlines = edges_of(opened.astype(bool), SHORTEST_EDGE)
    loss += EDGE_LOSS * (sum(map(len, outlines)) - 2 * len(rest))
    return Remainder(float(loss), depth, _sharpest_corners(outlines))


def _lack_of_room(depths: Floats, radii: Floats) -> float:
    """In units: how far the two largest tans' inscribed circles are from fitting side by side."""
    lack = max(0.0, float(radii[0] - 0.5 - depths.max()))
    if len(radii) > 1:
        _, _, width, height = cv2.boundingRect((depths > radii[1] - 0.8).astype(np.uint8))
        lack += 0.2 * max(0.0, radii[0] + radii[1] - 1 - np.hypot(width, height) / RESOLUTION)
    return lack


def _sharpest_corners(outlines: list[Floats]) -> list[Corner]:
    ranked = []
    for edges in outlines:
        before = np.roll(edges, 1, axis=0)
        onward, back = edges[:, 1] - edges[:, 0], before[:, 0] - before[:, 1]
        first, second = (np.arctan2(each[:, 1], each[:, 0]) for each in (onward, back))
        angles = (second - first) % (2 * np.pi)
        shorter = np.minimum(np.hypot(*onward.T), np.hypot(*back.T))
        for k in np.flatnonzero((angles > np.radians(25)) & (angles < np.radians(155))):
            sides = np.stack([onward[k], -back[k]], axis=1)
            apex = edges[k, 0] + onward[k] * np.linalg.solve(sides, before[k, 1] - edges[k, 0])[0]
            if (
                np.hypot(*(apex - edges[k, 0])) + np.hypot(*(apex - before[k, 1]))
                < 2 * BLUNTEST_TIP
            ):
                ranked.append((angles[k] + 6 / shorter[k], Corner(apex, (first[k], second[k]))))
    return [corner for _, corner in sorted(ranked, key=lambda each: each[0])[:CORNERS_TRIED]]


def _poses(
    left: Remainder, corner: Corner, placed: Placed, grain: Floats
) -> Iterator[tuple[int, Floats, float]]:
    """The tans that fit in a corner, each nudged to hug the rim, and the area that it loses."""
    spare = {KINDS[tan]: tan for tan in reversed(range(len(TANS))) if tan not in placed}
    first, second = (_snapped(side, grain) for side in corner.sides)
    wedge = (second - first) % (2 * np.pi)
    usable = np.isin(_TANS, list(spare)) & (wedge + 0.3 > _ANGLES)
    askew = usable & (abs((wedge + np.pi / 8) % (np.pi / 4) - np.pi / 8) > 0.02)
    turns = np.concatenate([np.full(usable.sum(), first), second - _ANGLES[askew]])
    poses = turned(np.concatenate([_SHAPES[usable], _SHAPES[askew]]), turns) + corner.apex
    points, lengths = rim_points(poses)  # (poses, points, 2) and (poses, points)
    height, width = left.depth.shape
    x, y = np.moveaxis((points[:, None] * RESOLUTION).astype(int) + _SHIFTS[:, None], -1, 0)
    depths = left.depth[y.clip(0, height - 1), x.clip(0, width - 1)]  # (poses, shifts, points)
    hugging = np.einsum(
        "psk,pk->ps", np.maximum(1.25 - abs(depths), np.minimum(depths + 1.25, 0)), lengths
    )
    shifts = (hugging - abs(_SHIFTS).sum(axis=1)).argmax(axis=1)
    for k, kind in enumerate([*_TANS[usable], *_TANS[askew]]):
        cuts = -depths[k, shifts[k]]
        if cuts.max() < DEEPEST_CUT:
            loss = float((cuts - 0.25).clip(0) @ lengths[k])
            yield spare[kind], poses[k] + _SHIFTS[shifts[k]] / RESOLUTION, loss


def _snapped(direction: float, grain: Floats) -> float:
    errors = (grain - direction + np.pi / 8) % (np.pi / 4) - np.pi / 8
    error = errors[abs(errors).argmin()]
    return float(direction + error * (abs(error) < SNAP))
