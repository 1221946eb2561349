"""Whether an actor is doing something, judged by the actor, the scene and the things nearby."""

from dataclasses import dataclass

from sightlore.common.arrays import Floats, at_least, matmul, namespace, sigmoid
from sightlore.common.boxes import area, containment, iou
from sightlore.concepts.detection.distinctions import ABSENT, both
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Regions

REACH = 1.3  # a box, grown by this much, covers what is near it
HELD_SIZE, HELD_HEIGHT = 0.2, 0.45  # of the actor's area, and of its height from the top
NOT_AN_ACTOR = 2.5  # in the actor's logits, below even odds
MISSING_PROP = 3.0  # the most that it costs, in logits: it may just be hidden
TINY = 1e-5


@dataclass(frozen=True)
class ActionHead:
    props: Linear  # scores regions for things to act with
    # On `action_features`, joined. The first is the action's own. The others are rival actions,
    # which compete with it, and with doing none.
    classifiers: Linear
    key_prop: Linear | None = None  # what the action needs; under zero, it is missing by that much

    def logits(self, regions: Regions, actor_logits: Floats) -> Floats:
        """That each region is an actor who does the action."""
        xp = namespace(actor_logits)
        odds = self.classifiers(
            xp.concat(action_features(regions, actor_logits, self.props), axis=1)
        )
        peak = at_least(xp.max(odds, axis=1), 0)
        total = xp.exp(-peak) + xp.sum(xp.exp(odds - peak[:, None]), axis=1)
        logits = both(odds[:, 0] - peak - xp.log(total), actor_logits)
        if self.key_prop:
            logits = logits + xp.clip(xp.max(regions.logits(self.key_prop)), -MISSING_PROP, 0.0)
        return logits


def action_features(regions: Regions, actor_logits: Floats, props: Linear) -> list[Floats]:
    """Blocks, each (regions, width): the appearance of the region, of the things near it and of
    the small things at its upper body; the scene; the props; and the region's prominence."""
    xp, boxes, appearance = namespace(actor_logits), regions.boxes, regions.features.appearance
    sizes = area(boxes) + TINY
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    is_thing = xp.exp(regions.features.objectness / 2) * sigmoid(-actor_logits - NOT_AN_ACTOR)

    def pooled(shares: Floats) -> Floats:
        weights = shares * is_thing
        return matmul(weights / (xp.sum(weights, axis=1, keepdims=True) + TINY), appearance)

    grown = xp.concat([centre - REACH * half, centre + REACH * half], axis=1)
    near = containment(boxes, grown).T * (1 - iou(boxes, boxes))
    high = centre[:, 1] < (boxes[:, 1] + 2 * HELD_HEIGHT * half[:, 1])[:, None]
    held = containment(boxes, boxes).T * (high & (sizes < HELD_SIZE * sizes[:, None]))
    largest = xp.max(sizes * sigmoid(actor_logits)) + TINY
    prominence = xp.stack([xp.log(sizes), xp.minimum(sizes / largest, 1)], axis=1)
    each_region = xp.zeros_like(boxes[:, :1])
    present = at_least(xp.max(regions.logits(props), axis=0), ABSENT)
    scene, present = each_region + regions.scene, each_region + present
    return [appearance, pooled(near), pooled(held), scene, present, prominence]
