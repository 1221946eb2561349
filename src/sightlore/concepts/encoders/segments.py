"""Regions from patch features alone: the object-like groups in a hierarchy of similar patches."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from sightlore.common.arrays import Bools, Floats, Ints, unit
from sightlore.common.boxes import iou
from sightlore.concepts.features.regions import Regions

KEPT_REGIONS = 64
SMALLEST = 3  # patches
NEARNESS = 0.4  # what the photo's whole side adds to the cosine distance
AROUND = 2  # patches
SAME_BOX_IOU = 0.8
# Of log attention, contrast, log size and contact with the edge, and then a bias.
OBJECTNESS = np.array([0.5, 4.0, 0.8, -3.0, 0.5], np.float32)
# Of the group, its box, the ring around the box, and the part of that ring most like the group.
LOOK = 7 * np.array([1.0, 2.0, -0.8, -0.7], np.float32)
RING_TEMPERATURE = 0.2


def segment_regions(features: Floats, attention: Floats, scene: Floats) -> Regions:
    """`features` are (rows, columns, width), and `attention` (rows, columns, heads)."""
    rows, columns, _ = features.shape
    looks = unit(features.reshape(rows * columns, -1))
    y, x = np.divmod(np.arange(len(looks)), columns)
    distance = np.hypot(y[:, None] - y, x[:, None] - x, dtype=np.float32)
    masks = _groups(1 - looks @ looks.T + NEARNESS * distance / len(looks) ** 0.5)
    grid, members = masks.reshape(-1, rows, columns), masks.astype(np.float32)
    (x0, x1), (y0, y1) = _extent(grid.max(axis=1)), _extent(grid.max(axis=2))
    corners = np.stack([x0, y0, x1, y1], axis=1)

    inside, log_size = unit(members @ looks), np.log(members.mean(axis=1))
    touching = (members @ (distance < AROUND + 0.3) > 0) & ~masks
    contrast = 1 - (inside * unit(touching @ looks)).sum(axis=1)
    edge = (grid[:, [0, -1]].mean(axis=(1, 2)) + grid[:, :, [0, -1]].mean(axis=(1, 2))) / 2
    attended = np.log(members @ attention.mean(axis=2).ravel() + 1e-9)
    objectness = OBJECTNESS @ [attended, contrast, log_size, edge, np.ones(len(masks))]
    boxes = corners / (columns, rows, columns, rows)
    kept = _distinct(boxes, objectness)

    def within(margin: int) -> Bools:
        left, top, right, bottom = (corners[kept] + margin * np.array([-1, -1, 1, 1])).T[..., None]
        return np.asarray((x >= left) & (x < right) & (y >= top) & (y < bottom))

    def pooled(weights: Floats | Bools) -> Floats:
        return np.asarray(weights @ looks / (weights.sum(axis=1, keepdims=True) + 1e-9))

    box = within(0)
    ring = within(AROUND) & ~box
    alike = ring * np.exp(inside[kept] @ looks.T / RING_TEMPERATURE)
    look = np.tensordot(LOOK, [inside[kept], pooled(box), pooled(ring), pooled(alike)], 1)
    return Regions(boxes[kept], np.column_stack([look, log_size[kept], objectness[kept]]), scene)


def _groups(unlike: Floats) -> Bools:
    """(groups, patches): all that average linkage forms, but for the tiny and the whole."""
    count = len(unlike)
    tree = linkage(unlike[np.triu_indices(count, 1)].clip(0), "average")
    masks = np.eye(2 * count - 1, count, dtype=bool)
    for node, (first, second) in enumerate(tree[:, :2].astype(int).tolist(), count):
        masks[node] = masks[first] | masks[second]
    return np.asarray(masks[:-1][masks[:-1].sum(axis=1) >= SMALLEST])


def _extent(occupied: Bools) -> tuple[Ints, Ints]:
    return occupied.argmax(axis=1), occupied.shape[1] - occupied[:, ::-1].argmax(axis=1)


def _distinct(boxes: Floats, merit: Floats) -> Ints:
    """The best boxes, with no two alike. A plain photo that has too few repeats them."""
    same, beaten, kept = iou(boxes, boxes) > SAME_BOX_IOU, np.zeros(len(boxes), bool), []
    for box in np.argsort(-merit, kind="stable"):
        if not beaten[box]:
            kept.append(box)
            beaten |= same[box]
    return np.resize(kept, KEPT_REGIONS)
