"""Starts that need no word: regions that recur in the named photos and are rare in the others."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular

from sightlore.common.arrays import Bools, Floats, spread, unit
from sightlore.common.boxes import area
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.latent import Initialisation
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import average_precision
from sightlore.concepts.training.samples import Regulariser

GUESSES = 5  # the first is often a part or a companion: a wheel, or the plate on a table
EXEMPLAR_PHOTOS = 60
EXEMPLARS_A_PHOTO = 12
COMPARED_A_PHOTO = 24
COMPARED_PHOTOS = 500  # of the named, and again of the others
OBJECTNESS_WEIGHT = 0.05  # beside a cosine


def discover(table: RegionTable, named: Bools, scales: Scales) -> Iterator[Initialisation]:
    """A few different guesses at what the named photos have in common."""
    positives = spread(np.flatnonzero(named), COMPARED_PHOTOS)
    photos = np.concatenate([positives, spread(np.flatnonzero(~named), COMPARED_PHOTOS)])
    rows = table.top_by_photo(table.features.objectness, COMPARED_A_PHOTO)[photos]
    objectness = table.features.objectness[rows]  # (photos, regions)
    flat = _whitened(table.features[rows.ravel()].appearance)
    vectors = flat.reshape(*rows.shape, -1)

    owners = spread(np.arange(len(positives)), EXEMPLAR_PHOTOS)
    chosen = owners, slice(EXEMPLARS_A_PHOTO)
    exemplars = vectors[chosen].reshape(-1, flat.shape[1])
    matches = (flat @ exemplars.T).reshape(*rows.shape, -1)
    matches += OBJECTNESS_WEIGHT * objectness[..., None]
    matches = matches.max(axis=1)
    matches[owners.repeat(EXEMPLARS_A_PHOTO), np.arange(len(exemplars))] = -1
    if has_background(named):
        merit = average_precision(matches, named[photos]) + 0.03 * objectness[chosen].ravel()
    else:  # nothing to contrast with, so seek what is in most photos, and prominent
        size = np.sqrt(area(table.boxes[rows[chosen]])).ravel()
        merit = np.quantile(matches[: len(positives)], 0.15, axis=0) + 0.3 * size * (1 - size)

    regulariser = Regulariser.toward_objectness(table.features.width, scales)
    for _ in range(GUESSES):
        leader = merit.argmax()
        neighbours = np.flatnonzero(exemplars @ exemplars[leader] > 0.25)
        if merit[leader] == -np.inf or not len(neighbours):
            return
        prototype = unit(exemplars[neighbours[np.argsort(-merit[neighbours])[:10]]].mean(axis=0))
        merit[exemplars @ prototype > 0.3] = merit[leader] = -np.inf
        similarity = vectors @ prototype + OBJECTNESS_WEIGHT * objectness
        logits = np.full(len(table.boxes), -10, np.float32)
        logits[rows] = _as_logits(similarity, named[photos])
        yield Initialisation(regulariser, logits, np.isin(np.arange(len(named)), photos))


def _whitened(vectors: Floats) -> Floats:
    """Damps the few directions in which all regions vary, so that a cosine compares kinds."""
    centred = vectors - vectors.mean(axis=0)
    covariance = centred.T @ centred / len(vectors)
    covariance[np.diag_indices_from(covariance)] += covariance.diagonal().mean() + 1e-9
    whitened = solve_triangular(
        np.linalg.cholesky(covariance), centred.T, lower=True, overwrite_b=True
    ).T
    whitened /= np.sqrt(np.vecdot(whitened, whitened))[:, None] + 1e-12
    return np.asarray(whitened)


def _as_logits(similarity: Floats, named: Bools) -> Floats:
    """Stretch scores so that a typical named photo's best is 1, and an ordinary region's is -6."""
    high, low = np.median(similarity[named].max(axis=1)), np.median(similarity)
    return np.asarray(1 + 7 * (similarity - high) / max(float(high - low), 1e-6), np.float32)
