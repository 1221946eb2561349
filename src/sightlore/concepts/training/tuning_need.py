"""When classifiers of a photo's likeliest regions will not do."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from sightlore.common.defaults import SERVICES
from sightlore.concepts.datasets.matching import average_precision
from sightlore.concepts.text.names import actor_of, attachment_of, object_of
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.evidence import MOST_CREDIT, Evidence
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.supervision import Outcomes
from sightlore.concepts.training.text_query import TextQuery

GOOD_F1 = 0.8  # with less, the classifier of regions is not enough
TIGHT_IOU = 0.88  # regions that fit the boxes so well are of things that the encoder knows
GOOD_AP, POOR_AP = 0.8, 0.5
CROWD = 2.0  # boxes a photo, of at most four
GOOD_PRECISION = 0.9
LOOK_ALIKE_GAP, FEWEST_LOOK_ALIKES = 1.0, 3


def needs_every_region(located: Mapping[Term, Localisation], run: TrainingRun) -> bool:
    """Whether a narrow collection has crowds, or tags that the words cannot explain, or names that
    the encoder mixes up."""
    if run.config.source in SERVICES or not run.collection.is_narrow:
        return False

    def is_crowded(each: Localisation) -> bool:
        guessed = ~np.isin(each.instances.photos, list(run.collection.annotations))
        photos = np.unique(each.instances.photos[guessed])
        return each.grounding.word_trusted and guessed.sum() > CROWD * max(len(photos), MIN_PHOTOS)

    def is_unexplained(term: Term) -> bool:
        found = located[term].grounding if term in located else None
        explained = found and (found.word_trusted or found.precision >= GOOD_PRECISION)
        return (
            not explained
            and run.is_tagged(term, MIN_PHOTOS)
            and has_background(run.collection.named[term])
        )

    crowded = any(is_crowded(each) for each in located.values() if not each.qualified)
    mixed_up = sum(term in located for term in look_alike_names(run)) >= FEWEST_LOOK_ALIKES
    return crowded or mixed_up or any(map(is_unexplained, run.terms))


def look_alike_names(run: TrainingRun) -> set[Term]:
    """Kinds of one noun, such as playing cards, whose words score alike on each other's regions."""
    kinds = {
        t: noun
        for t in run.terms
        if (noun := object_of(t)) and not (attachment_of(t) or actor_of(t))
    }
    queries = {term: TextQuery.of(term, run.collection.table, run.encoder) for term in kinds}
    alike = set()
    for (a, first), (b, second) in permutations(queries.items(), 2):
        if kinds[a] == kinds[b] and first.candidates.sum() >= MIN_PHOTOS:
            gaps = first.best_features[first.candidates].logits(first.query - second.query)
            alike.update([a] * bool(np.median(gaps) < LOOK_ALIKE_GAP))
    return alike


def choose_tuned(evidence: Sequence[Evidence]) -> list[int]:
    """Which concepts to tune on a person's boxes."""
    boxed = {k: e.held_out for k, e in enumerate(evidence) if e.held_out and e.held_out.wanted}
    for k in _everyday(evidence, boxed):
        del boxed[k]
    failing = [k for k, held in boxed.items() if held.f1(evidence[k].credit) < GOOD_F1]
    if not any(held.complete for held in boxed.values()):
        # Nothing can then judge tuning, which does harm where a classifier is merely timid.
        failing = [k for k in failing if evidence[k].fit < TIGHT_IOU or boxed[k].is_confused()]
        if 2 * len(failing) < len(boxed):
            return [k for k in failing if evidence[k].fit < TIGHT_IOU]
    # The others join in, so that they compete, unless there is ample proof of them.
    ample = [k for k in boxed if evidence[k].credit >= MOST_CREDIT / 2 and boxed[k].f1() >= GOOD_F1]
    return [k for k in boxed if k not in ample] if failing else []


def _everyday(evidence: Sequence[Evidence], boxed: dict[int, Outcomes]) -> list[int]:
    """Known words that, taken together, rank the complete photos' boxes well. A few boxes would
    teach them less than they lose. One that is clearly poor is not among them."""
    known = {k: o for k, o in boxed.items() if o.complete and evidence[k].grounding.word_trusted}
    found = {
        k: o.wanted * average_precision(o.scores, o.right, o.wanted, 101) for k, o in known.items()
    }
    if sum(found.values()) < GOOD_AP * sum(o.wanted for o in known.values()):
        return []
    credit = {k: evidence[k].credit for k in known}
    return [k for k in known if found[k] + credit[k] >= POOR_AP * (known[k].wanted + credit[k])]
