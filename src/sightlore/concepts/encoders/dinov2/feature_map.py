"""From DINOv2's patches to regions: the object-like groups in a hierarchy of similar patches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import linkage

from sightlore.common.arrays import Bools, Floats, Ints, unit
from sightlore.common.boxes import nms
from sightlore.concepts.features.encoder import Proposals
from sightlore.concepts.features.regions import Features, Regions

KEPT_REGIONS = 64
SMALLEST = 3  # patches
NEARNESS = 0.4  # what the photo's whole side adds to the cosine distance
AROUND = 2  # patches
SAME_BOX_IOU = 0.8
# Of log attention, contrast, log size and contact with the edge, and then a bias.
OBJECTNESS = np.array([0.5, 4.0, 0.8, -3.0, 0.5], np.float32)
# Of the group, its box, the ring around the box, and the part of that ring most like the group.
POOLING = 7 * np.array([1.0, 2.0, -0.8, -0.7], np.float32)
RING_TEMPERATURE = 0.2


@dataclass(frozen=True)
class Dinov2Map:
    rows: int
    columns: int
    tokens: Floats  # (patches, width), row by row
    attention: Floats  # (patches, heads), of the class token
    scene: Floats

    def propose(self) -> Proposals:
        cosine_distances = 1 - self._directions @ self._directions.T
        masks = _groups(cosine_distances + NEARNESS * self._distances / len(self.tokens) ** 0.5)
        boxes = self._corners(masks) / ((self.columns, self.rows) * 2)
        objectness = self._objectness(masks)
        order = np.argsort(-objectness, kind="stable")
        # A plain photo that has too few repeats them.
        kept = np.resize(order[nms(boxes, objectness, SAME_BOX_IOU)[order]], KEPT_REGIONS)
        return Proposals(boxes[kept], masks[kept])

    def describe(self, proposals: Proposals) -> Regions:
        """What a region holds, less what lies just around it. A box from elsewhere holds every
        patch that it touches."""
        masks = proposals.masks
        if masks is None:
            cells = proposals.boxes * ((self.columns, self.rows) * 2)
            first = np.floor(cells[:, :2]).clip(0, (self.columns - 1, self.rows - 1))
            masks = self._within(np.hstack([first, np.maximum(np.ceil(cells[:, 2:]), first + 1)]))
        corners, inside = self._corners(masks), unit(masks @ self._directions)
        box = self._within(corners)
        ring = self._within(corners + AROUND * np.array([-1, -1, 1, 1])) & ~box
        alike = ring * np.exp(inside @ self._directions.T / RING_TEMPERATURE)
        features = Features.of(
            embeddings=np.tensordot(POOLING, [inside, *map(self._pooled, (box, ring, alike))], 1),
            offsets=np.log(masks.mean(axis=1)),
            objectness=self._objectness(masks),
        )
        return Regions(proposals.boxes, features, self.scene)

    def _objectness(self, masks: Bools) -> Floats:
        grid, members = masks.reshape(-1, self.rows, self.columns), masks.astype(np.float32)
        touching = (members @ (self._distances < AROUND + 0.3) > 0) & ~masks
        inside, around = unit(members @ self._directions), unit(touching @ self._directions)
        edge = (grid[:, [0, -1]].mean(axis=(1, 2)) + grid[:, :, [0, -1]].mean(axis=(1, 2))) / 2
        attended = np.log(members @ self.attention.mean(axis=1) + 1e-9)
        contrast, log_size = 1 - (inside * around).sum(axis=1), np.log(members.mean(axis=1))
        return np.asarray(OBJECTNESS @ [attended, contrast, log_size, edge, np.ones(len(masks))])

    def _corners(self, masks: Bools) -> Ints:
        grid = masks.reshape(-1, self.rows, self.columns)
        (x0, x1), (y0, y1) = _extent(grid.max(axis=1)), _extent(grid.max(axis=2))
        return np.stack([x0, y0, x1, y1], axis=1)

    def _within(self, corners: Ints) -> Bools:
        (y, x), (left, top, right, bottom) = self._cells, corners.T[..., None]
        return np.asarray((x >= left) & (x < right) & (y >= top) & (y < bottom))

    def _pooled(self, weights: Floats | Bools) -> Floats:
        return np.asarray(weights @ self._directions / (weights.sum(axis=1, keepdims=True) + 1e-9))

    @cached_property
    def _directions(self) -> Floats:
        return unit(self.tokens)

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        return np.divmod(np.arange(len(self.tokens)), self.columns)

    @cached_property
    def _distances(self) -> Floats:
        y, x = self._cells
        return np.asarray(np.hypot(y[:, None] - y, x[:, None] - x, dtype=np.float32))


def _groups(distances: Floats) -> Bools:
    """(groups, patches): all that average linkage forms, but for the tiny and the whole."""
    count = len(distances)
    tree = linkage(distances[np.triu_indices(count, 1)].clip(0), "average")
    masks = np.eye(2 * count - 1, count, dtype=bool)
    for node, (first, second) in enumerate(tree[:, :2].astype(int).tolist(), count):
        masks[node] = masks[first] | masks[second]
    return np.asarray(masks[:-1][masks[:-1].sum(axis=1) >= SMALLEST])


def _extent(occupied: Bools) -> tuple[Ints, Ints]:
    return occupied.argmax(axis=1), occupied.shape[1] - occupied[:, ::-1].argmax(axis=1)
