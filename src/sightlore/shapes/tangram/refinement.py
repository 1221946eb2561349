"""Bringing an arrangement of tans as close to a silhouette as small moves can."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from sightlore.common.arrays import Floats
from sightlore.shapes.polygons import gaps, turned
from sightlore.shapes.tangram.geometry import AREAS, PARALLELOGRAM, TANS, mirrored
from sightlore.shapes.tangram.raster import RESOLUTION, Raster, rim_points
from sightlore.shapes.tangram.search import Placed

STEPS = np.geomspace(0.4, 0.03, 24)  # units
OVERLAP_COST = 6.0  # of a unit of area under two tans, against 1 for one outside the silhouette
DEEPEST_OVERLAP = 0.45  # units
WORTH_TURNING = 0.004  # in IoU; for less, the tans stay square to each other


def completed(silhouette: Raster, placed: Placed) -> Floats:
    """A layout, with each missing tan where it covers the most, the largest first."""
    layout = dict(placed)
    for tan in np.argsort(-AREAS, kind="stable").tolist():
        if tan not in layout:
            layout[tan] = _best_pose(silhouette, tan, list(layout.values()))
    return np.stack([layout[tan] for tan in range(len(TANS))])


def settled(silhouette: Raster, layout: Floats) -> Floats:
    slid = _parted(_descend(silhouette, layout, turning=False))
    twisted = _parted(_descend(silhouette, slid, turning=True))
    gain = silhouette.iou(list(twisted)) - silhouette.iou(list(slid))
    return twisted if gain > WORTH_TURNING else slid


def _parted(layout: Floats) -> Floats:
    """A sharp corner in another tan costs little area, so it is pushed out here."""
    layout, ways = layout.copy(), np.array([(1, 0), (1, 1), (0, 1), (-1, 1)])
    nudges = (
        0.1 * np.vstack([ways, -ways]) / np.linalg.norm(np.vstack([ways, ways]), axis=1)[:, None]
    )
    for _ in range(400):
        apart = gaps(layout, layout) + 1e3 * np.eye(len(TANS))
        first, second = np.unravel_index(apart.argmin(), apart.shape)
        if apart[first, second] > -DEEPEST_OVERLAP:
            break
        nudge = nudges[gaps(layout[first] + nudges[:, None], layout[second][None]).argmax()]
        layout[first] += nudge
        layout[second] -= nudge
    return layout


def _best_pose(silhouette: Raster, tan: int, others: list[Floats]) -> Floats:
    taken = silhouette.covered(others)
    worth = np.where(taken, -OVERLAP_COST, silhouette.cover).astype(np.float32)
    # Of equally good places, one by the rim leaves the most room for the other tans.
    worth -= 0.004 * cv2.distanceTransform((worth > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    edge = others[0][1] - others[0][0] if others else np.array([1.0, 0.0])
    shapes = (TANS[tan], mirrored(tan)) if tan == PARALLELOGRAM else (TANS[tan],)
    best, best_pose = -np.inf, TANS[tan]
    for shape in shapes:
        for turn in np.arctan2(edge[1], edge[0]) + np.radians(np.arange(0, 360, 45)):
            pose = turned(shape, turn)
            pose -= pose.min(axis=0)
            width, height = np.ceil(pose.max(axis=0) * RESOLUTION).astype(int)
            stencil = silhouette.covered([pose])[:height, :width].astype(np.float32)
            _, most, _, place = cv2.minMaxLoc(
                cv2.matchTemplate(worth, stencil / stencil.sum(), cv2.TM_CCORR)
            )
            if most > best:
                best, best_pose = most, pose + np.array(place) / RESOLUTION
    return np.asarray(best_pose)


def _descend(silhouette: Raster, layout: Floats, *, turning: bool) -> Floats:
    """Each point of a rim pulls outward where there is silhouette to gain, and else pushes back."""
    cover, others = cv2.GaussianBlur(silhouette.cover, (0, 0), 0.8), ~np.eye(len(TANS), dtype=bool)
    for step in STEPS:
        points, lengths = rim_points(layout)
        edges = layout[:, [1, 2, 3, 0]] - layout
        sizes = np.linalg.norm(edges, axis=2, keepdims=True)
        outward = edges[..., ::-1] * (1, -1) / np.maximum(sizes, 1e-9)  # (tans, edges, 2)
        offsets = (outward * layout).sum(axis=2) + 1e3 * (sizes[..., 0] < 1e-9)
        beyond = (points @ outward.reshape(-1, 2).T).reshape(*points.shape[:2], -1, 4) - offsets
        depth = -np.where(others[:, None], beyond.max(axis=3), np.inf).min(axis=2)  # in another tan
        inside = map_coordinates(
            cover, (points[..., ::-1] * RESOLUTION - 0.5).transpose(2, 0, 1), order=1
        )
        pull = inside * (0.5 - 2 * depth).clip(0, 1) - OVERLAP_COST * (depth - 0.1).clip(0, 1)
        forces = (pull * lengths)[..., None] * outward.repeat(points.shape[1] // 4, axis=1)
        centres = np.average(points, axis=1, weights=lengths[..., None].repeat(2, axis=2))[:, None]
        arms, total = points - centres, forces.sum(axis=1, keepdims=True)
        torque = (arms[..., 0] * forces[..., 1] - arms[..., 1] * forces[..., 0]).sum(axis=1)
        spin = step / AREAS**0.5 * np.tanh(torque / AREAS * 4) * turning
        shift = step * total / np.maximum(np.linalg.norm(total, axis=2, keepdims=True), 4)
        layout = turned(layout - centres, spin) + centres + shift
    return layout
