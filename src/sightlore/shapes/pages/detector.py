"""Training the dense network on made-up pages, and running it on a real one of any scale."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from sightlore.common import defaults
from sightlore.common.arrays import Floats, Ints
from sightlore.common.boxes import area, iou, nms
from sightlore.common.reporting import Reporter
from sightlore.common.targets import Targets
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.dense_training import CROP, train_dense
from sightlore.nn.devices import autocast_context, device, seeded, to_device
from sightlore.nn.loop import digest
from sightlore.nn.resnet import pretrained_resnet18
from sightlore.nn.sizes import MULTIPLE
from sightlore.shapes.pages.synthesis import LARGEST, SMALLEST, Pages

LEAST_STEPS = 200  # however slow the machine
FIRST_SIDE, LONGEST_SIDE = 832, 2400  # pixels
BEST_SIZE = 48  # pixels, of the median symbol
LEAST_STEP = 1.25  # between two scales; a second look at the same one would add nothing
CANDIDATES, SAME_IOU, SURE = 300, 0.4, 0.3


def train_detector(
    cutouts: Sequence[np.ndarray], labels: Ints, steps: int | None, reporter: Reporter
) -> DenseNetwork:
    """With no `steps` it takes as many as fit in its time."""
    pages = Pages(cutouts, labels)
    with seeded(0):
        stages = pretrained_resnet18(defaults.PHOTO_ENCODER, reporter)
        network = DenseNetwork(int(labels.max()) + 1, stages)

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, Targets]:
        page, targets = pages.draw(CROP, rng)
        return _pixels(page), targets

    seconds, key = None if steps else defaults.FINDER_SECONDS, digest(labels, steps, *cutouts)
    train_dense(network, draw, steps or LEAST_STEPS, reporter, resume=key, seconds=seconds)
    return network


def detect(network: DenseNetwork, page: Floats) -> tuple[Floats, Floats]:
    """Boxes, the surest first, and their scores (boxes, classes). A first look finds the scale."""
    to_device(network.eval())
    zooms = [min(FIRST_SIDE / max(page.shape), 2.0)]
    looks = [_look(network, page, zooms[0])]
    sure = looks[0][0][looks[0][1].max(axis=1) > SURE]
    step = BEST_SIZE / (zooms[0] * np.median(area(sure)) ** 0.5) if len(sure) > 2 else 2.0
    step = max(step, LEAST_STEP) if step > 1 else min(step, 1 / LEAST_STEP)
    zooms.append(min(zooms[0] * step, LONGEST_SIDE / max(page.shape)))
    looks.append(_look(network, page, zooms[1]))

    boxes, scores = (np.vstack(each) for each in zip(*looks, strict=True))
    boxes = boxes[nms(boxes, scores.max(axis=1), SAME_IOU)]
    longest, weights, votes, places = (boxes[:, 2:] - boxes[:, :2]).max(axis=1), [], [], []
    for zoom, (own, own_scores) in zip(zooms, looks, strict=True):
        overlaps = iou(boxes, own)
        match = (own_scores.max(axis=1) * (overlaps > SAME_IOU)).argmax(axis=1)
        votes.append(own_scores[match] * (overlaps.max(axis=1, keepdims=True) > SAME_IOU))
        places.append(own[match])
        # A look at which a symbol is too small or too large for the network has little say.
        weights.append(
            np.interp(
                zoom * longest,
                (SMALLEST, 2 * SMALLEST, 0.8 * LARGEST, 1.2 * LARGEST),
                (0.1, 1, 1, 0.1),
            )
        )
    said = np.array(votes) * np.array(weights)[..., None]  # (looks, boxes, classes)
    scores, pull = (
        said.sum(axis=0) / np.sum(weights, axis=0)[:, None],
        said.max(axis=2, keepdims=True),
    )
    boxes = (np.array(places) * pull).sum(axis=0) / np.maximum(pull.sum(axis=0), 1e-30)
    order = np.argsort(-scores.max(axis=1), kind="stable")
    return boxes[order].clip(0, page.shape[::-1] * 2), scores[order]


def _look(network: DenseNetwork, page: Floats, zoom: float) -> tuple[Floats, Floats]:
    size = (
        np.maximum(np.rint(np.array(page.shape[::-1]) * zoom / MULTIPLE).astype(int), 1) * MULTIPLE
    )
    scaled = cv2.resize(page, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    scaled = (scaled * min(1.6, max(1, zoom**-0.4))).clip(0, 1)  # a thin line fades as it shrinks
    with torch.no_grad(), autocast_context():
        boxes, scores = (
            each.float().cpu().numpy()
            for each in network(torch.tensor(_pixels(scaled), device=device()))
        )
    best = np.argsort(-scores.max(axis=1))[: min(CANDIDATES, np.count_nonzero(scores.max(axis=1)))]
    return boxes[best] * np.tile(page.shape[::-1] / size, 2), scores[best]


def _pixels(page: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(255 - cv2.convertScaleAbs(page, alpha=255), cv2.COLOR_GRAY2RGB)
