"""Starts that need no word: regions that recur in the named photos and are rare in the others."""

from collections.abc import Iterator

import numpy as np

from sightlore.common.arrays import Bools, Floats, spread, unit
from sightlore.common.boxes import area
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.training.latent import Start
from sightlore.concepts.training.logistic import LOOSE_PULL, Prior
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import average_precision

GUESSES = 5  # the first is often a part or a companion: a wheel, or the plate on a table
EXEMPLAR_PHOTOS = 60
EXEMPLARS_A_PHOTO = 12
COMPARED_A_PHOTO = 24
COMPARED_PHOTOS = 500  # of the named, and again of the others
OBJECTNESS_WEIGHT = 0.05  # beside a cosine


def discover(regions: Regions, named: Bools) -> Iterator[Start]:
    """A few different guesses at what the named photos have in common."""
    positives = spread(np.flatnonzero(named), COMPARED_PHOTOS)
    photos = np.concatenate([positives, spread(np.flatnonzero(~named), COMPARED_PHOTOS)])
    likeliest = photos[:, None], np.argsort(-regions.objectness[photos])[:, :COMPARED_A_PHOTO]
    objectness = regions.objectness[likeliest]  # (photos, regions)
    raw_looks = unit(regions.features[likeliest][..., :-1])
    centre, whitening = _whitening(raw_looks.reshape(-1, raw_looks.shape[-1]))
    looks = unit((raw_looks.reshape(-1, len(centre)) - centre) @ whitening).reshape(raw_looks.shape)

    owners = spread(np.arange(len(positives)), EXEMPLAR_PHOTOS)
    chosen = owners, slice(EXEMPLARS_A_PHOTO)
    exemplars = looks[chosen].reshape(-1, len(centre))
    matches = (looks.reshape(-1, len(centre)) @ exemplars.T).reshape(*objectness.shape, -1)
    matches = (matches + OBJECTNESS_WEIGHT * objectness[..., None]).max(axis=1)
    matches[owners.repeat(len(exemplars) // len(owners)), np.arange(len(exemplars))] = -1
    if has_background(named):
        merit = average_precision(matches, named[photos]) + 0.03 * objectness[chosen].ravel()
    else:  # nothing to contrast with, so seek what is in most photos, and prominent
        size = np.sqrt(area(regions.boxes[likeliest][chosen])).ravel()
        merit = np.quantile(matches[: len(positives)], 0.15, axis=0) + 0.3 * size * (1 - size)

    prior = objectness_prior(regions.features.shape[-1])
    for _ in range(GUESSES):
        leader = merit.argmax()
        kin = np.flatnonzero(exemplars @ exemplars[leader] > 0.25)
        if merit[leader] == -np.inf or not len(kin):
            return
        look = unit(exemplars[kin[np.argsort(-merit[kin])[:10]]].mean(axis=0))
        merit[exemplars @ look > 0.3] = merit[leader] = -np.inf
        likeness = looks @ look + OBJECTNESS_WEIGHT * objectness
        logits = np.full(regions.objectness.shape, -10, np.float32)
        logits[likeliest] = _as_logits(likeness, named[photos])
        compared = np.isin(np.arange(len(regions)), photos)
        yield Start(prior, logits, compared)


def objectness_prior(features: int) -> Prior:
    weights = np.zeros(features + 1, np.float32)
    weights[-2] = 1
    return Prior(weights, LOOSE_PULL)


def _whitening(looks: Floats) -> tuple[Floats, Floats]:
    """Damps the few directions in which all regions vary, so that a cosine compares kinds."""
    centre = looks.mean(axis=0)
    centred = looks - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(looks))
    return centre, axes * (variances + variances.mean() + 1e-9) ** -0.5


def _as_logits(likeness: Floats, named: Bools) -> Floats:
    """Stretch scores so that a typical named photo's best is 1, and an ordinary region's is -6."""
    high, low = np.median(likeness[named].max(axis=1)), np.median(likeness)
    return np.asarray(1 + 7 * (likeness - high) / max(float(high - low), 1e-6), np.float32)
