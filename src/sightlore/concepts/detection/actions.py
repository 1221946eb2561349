"""Whether an actor is doing something, judged by the actor, the scene and the things nearby."""

import numpy as np

from sightlore.common.arrays import Floats, sigmoid, unit
from sightlore.common.boxes import area, containment, iou
from sightlore.concepts.features.regions import Regions

REACH = 1.3  # a box, grown by this much, covers what is near it
HELD_SIZE, HELD_HEIGHT = 0.2, 0.45  # of the actor's area, and of its height from the top
NOT_AN_ACTOR = 2.5  # in the actor's logits, below even odds
ABSENT = -6.0  # a prop's logit says nothing below this
TINY = 1e-5


def surroundings(regions: Regions, actor_logits: Floats) -> tuple[Floats, Floats]:
    """For one photo: pools (3, regions, regions), and each region's prominence (regions, 2).

    The pools are the region itself, the things near it, and the small things at its upper body.
    """
    boxes, sizes = regions.boxes, area(regions.boxes) + TINY
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    thing = np.exp(regions.objectness / 2) * sigmoid(-actor_logits - NOT_AN_ACTOR)
    near = containment(boxes, np.hstack([centre - REACH * half, centre + REACH * half])).T
    high = centre[:, 1] < (boxes[:, 1] + 2 * HELD_HEIGHT * half[:, 1])[:, None]
    held = containment(boxes, boxes).T * high * (sizes < HELD_SIZE * sizes[:, None])
    pools = np.stack([near * (1 - iou(boxes, boxes)), held]) * thing
    pools = pools / (pools.sum(axis=2, keepdims=True) + TINY)
    largest = (sizes * sigmoid(actor_logits)).max() + TINY
    prominence = np.stack([np.log(sizes), np.minimum(sizes / largest, 1)], axis=1)
    return np.concatenate([np.eye(len(boxes))[None], pools]), prominence


def situations(regions: Regions, actor_logits: Floats, props: Floats) -> Floats:
    """(regions, 3 * look + scene + props + 2). `props` score regions for things to act with."""
    pools, prominence = surroundings(regions, actor_logits)
    pooled = pools.astype(np.float32) @ unit(regions.features[:, :-1])
    setting = np.append(regions.scene, regions.logits(props).max(axis=0).clip(ABSENT))
    return np.hstack([*pooled, np.tile(setting, (len(prominence), 1)), prominence])


def acting_logits(regions: Regions, actor_logits: Floats, props: Floats, judges: Floats) -> Floats:
    """That each region is an actor who does the action of the first column of `judges`.

    The other columns are rival actions. They compete with it, and with doing none.
    """
    odds = situations(regions, actor_logits, props) @ judges[:-1] + judges[-1]
    log_doing = odds[:, 0] - np.logaddexp(0, np.logaddexp.reduce(odds, axis=1))
    both = np.minimum(log_doing - np.logaddexp(0, -actor_logits), -1e-6)
    return np.asarray(both - np.log(-np.expm1(both)))
