"""Finding each phrase's photos by their look, for collections whose text does not say.

A classifier can always recover a set of photos that a visual model picked, so pruning proves
nothing about these. The test is here instead: a phrase must beat made-up ones.
"""

from collections.abc import Sequence

import numpy as np

from sightlore.arrays import Bools, Floats, unit
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.regions import Regions
from sightlore.concepts.vocabulary.phrases import Phrase
from sightlore.concepts.vocabulary.words import Term

MADE_UP_WORDS = """brantic cloomy drevel flindy gorpal hesky jorral kelvous mardle nurvic
ostrel plimsy quentic rasple sorvy trembic ulder vorny welkish zarnal""".split()
BEYOND_MADE_UP = 0.998  # the quantile of the made-up phrases' scores that a photo must pass
PLACE_LOGIT = -1.8


def photos_by_look(
    term: Term, phrases: Sequence[Phrase], regions: Regions, objects: Floats, encoder: Encoder
) -> Bools:
    """(photos, phrases). `objects` has the features of the concept's best box in each photo."""
    is_place = np.array([phrase.key.relation not in ("is", "compound") for phrase in phrases])
    members = np.zeros((len(objects), len(phrases)), bool)
    places = [phrase.key.lemma for phrase, place in zip(phrases, is_place, strict=True) if place]
    others = [phrase.text for phrase, place in zip(phrases, is_place, strict=True) if not place]
    members[:, is_place] = _in_places(regions.logits(encoder.queries(places, quick=True)))
    members[:, ~is_place] = _with_qualities(term, others, objects, encoder)
    return members


def _in_places(logits: Floats) -> Bools:
    """A photo is in the snow if one of its regions is snow, more than it is any other place."""
    leads = logits == logits.max(axis=2, keepdims=True)
    return np.asarray((leads & (logits > PLACE_LOGIT)).any(axis=1))


def _with_qualities(term: Term, texts: Sequence[str], objects: Floats, encoder: Encoder) -> Bools:
    made_up = [f"{word} {term.noun}" for word in MADE_UP_WORDS]
    queries = encoder.queries([term.noun, *made_up, *texts], quick=True)[:-1]
    plain, modified = queries[:, :1], queries[:, 1:]
    # What the modifier adds, apart from how much the box looks like the concept at all.
    added = unit((modified - modified.mean(axis=1, keepdims=True)).T)
    lean = unit(objects[:, :-1]) @ added[:, :-1].T
    lean = _without(lean, objects @ plain)
    luck, lean = lean[:, : len(made_up)], lean[:, len(made_up) :]
    fits_as_well = objects @ modified[:, len(made_up) :] >= objects @ plain
    lean = np.where(fits_as_well, lean, -np.inf)
    leads = lean == lean.max(axis=1, keepdims=True)
    return np.asarray(leads & (lean > np.quantile(luck, BEYOND_MADE_UP)))


def _without(values: Floats, trend: Floats) -> Floats:
    """Each column, less its straight-line fit to `trend`."""
    line = np.hstack([trend, np.ones_like(trend)])
    return np.asarray(values - line @ np.linalg.lstsq(line, values)[0])
