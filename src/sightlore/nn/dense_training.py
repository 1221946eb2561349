"""Training the dense network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sightlore.common.arrays import Bools, Floats
from sightlore.common.boxes import iou
from sightlore.common.reporting import Reporter
from sightlore.common.targets import Targets
from sightlore.nn.box_losses import overlaps, quality, quality_focal_loss
from sightlore.nn.dense import STRIDE, DenseNetwork
from sightlore.nn.devices import autocast_context, device
from sightlore.nn.loop import Schedule, train

CROP, BATCH = 192, 8
RATE, BACKBONE_SHARE = 2e-3, 0.5
SPREAD, LEAST_SPREAD = 0.17, 0.45  # of an object's heat: as a share of its side, and of a cell's
WARM = 0.25  # cells with more of an object's heat are to find it
OBJECT_WEIGHT, BACKGROUND_WEIGHT, CLASS_WEIGHT, BOX_WEIGHT = 3.0, 0.5, 0.5, 2.0
_CELLS = (np.indices((CROP // STRIDE,) * 2)[::-1].reshape(2, -1).T + 0.5) * STRIDE / CROP  # x, y


DrawCrop = Callable[[np.random.Generator], tuple[np.ndarray, Targets]]  # RGB, CROP pixels square


def train_dense(
    network: DenseNetwork,
    draw: DrawCrop,
    steps: int,
    reporter: Reporter,
    *,
    resume: str | None = None,
    seconds: float | None = None,
) -> None:
    """See `train` and `Schedule` for the options."""

    def loss(rng: np.random.Generator) -> Tensor:
        pixels, targets = zip(*(draw(rng) for _ in range(BATCH)), strict=True)
        with autocast_context():
            maps = network.maps(torch.tensor(np.stack(pixels), device=device()))
        boxes, logits = (each.flatten(2).mT for each in maps)
        cells = zip(*(_cell_targets(each, logits.shape[-1]) for each in targets), strict=True)
        return _loss(
            boxes / CROP,
            logits,
            *(torch.tensor(np.stack(c), device=device()).float() for c in cells),
        )

    schedule = Schedule(
        steps, RATE, shares={"backbone": BACKBONE_SHARE}, muon=False, seconds=seconds
    )
    train(network, loss, schedule, reporter, label="Training the dense detector", resume=resume)


def _cell_targets(targets: Targets, concepts: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Heat (cells, concepts), the box that each cell should give and its weight, and how much each
    of the other scores counts (cells, concepts)."""
    boxes, heat = targets.boxes, np.zeros((len(_CELLS), concepts))
    known = np.asarray(_inside(boxes).any(axis=1))
    known |= targets.complete & ~_inside(targets.ignored).any(axis=1)
    rejected = _inside(targets.rejected) @ (targets.rejected_labels[:, None] == np.arange(concepts))
    against = BACKGROUND_WEIGHT * (known[:, None] | rejected)
    if not len(boxes):
        return heat, np.zeros((len(_CELLS), 4)), np.zeros(len(_CELLS)), against
    spreads = np.maximum(SPREAD * (boxes[:, 2:] - boxes[:, :2]), LEAST_SPREAD * STRIDE / CROP)
    distances = (((_CELLS[:, None] - (boxes[:, :2] + boxes[:, 2:]) / 2) / spreads) ** 2).sum(axis=2)
    heats = np.exp((distances.min(axis=0) - distances) / 2)  # (cells, boxes)
    heats *= heats > WARM
    owners, own = heats.argmax(axis=1), heats.max(axis=1)
    # Concepts that share a box share its cells.
    shared = (iou(boxes, boxes) > 0.6) @ (targets.labels[:, None] == np.arange(concepts))
    totals = np.maximum(np.bincount(owners, own, len(boxes)), 1e-6)
    return own[:, None] * shared[owners], boxes[owners], own / totals[owners] ** 0.75, against


def _inside(boxes: Floats) -> Bools:
    """(cells, boxes)"""
    return np.asarray(
        ((_CELLS[:, None] > boxes[:, :2]) & (_CELLS[:, None] < boxes[:, 2:])).all(axis=2)
    )


def _loss(
    boxes: Tensor, logits: Tensor, heat: Tensor, true: Tensor, weights: Tensor, against: Tensor
) -> Tensor:
    warm = weights > 0
    heat, weights = heat[warm], weights[warm]
    ious, generalised = overlaps(boxes[warm], true[warm])
    scores = torch.zeros_like(logits).index_put((warm,), heat.sqrt() * quality(ious)[:, None])
    counts = against.index_put((warm,), (OBJECT_WEIGHT * weights / heat.amax(dim=1))[:, None])
    which = functional.cross_entropy(
        logits[warm], heat / heat.sum(dim=1, keepdim=True), reduction="none"
    )
    on_objects = weights @ (CLASS_WEIGHT * which + BOX_WEIGHT * (1 - generalised))
    return ((quality_focal_loss(logits, scores) * counts).sum() + on_objects) / (weights.sum() + 1)
