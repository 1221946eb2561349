"""Grounding a name in a few example photos alone, with or without boxes."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, spread, unit
from sightlore.common.boxes import area
from sightlore.concepts.features.linear import Calibration
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.features.scales import Scales
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.training.grounding import ENOUGH_BACKGROUND, Grounding
from sightlore.concepts.training.samples import Regulariser, Samples

EXAMPLES_WEIGHT, LEAST_NEGATIVE_WEIGHT = 30.0, 1000.0
BACKGROUND_PHOTOS, BACKGROUND_REGIONS = 300, 16
LIKELY_REGIONS = 8


def ground_in_examples(
    table: RegionTable,
    known: Samples,
    shown: Sequence[int],
    named: Bools,
    regulariser: Regulariser,
    scales: Scales,
) -> Grounding:
    """`known` are the regions that boxes decide, and `shown` the examples that have no box."""
    drawn = known.rows[known.targets > 0]
    photos = np.union1d(table.photos[drawn], shown).astype(int)
    if not len(photos):  # no region fits any box, so there is nothing here to fit
        nowhere = np.zeros_like(named)
        return Grounding(
            regulariser.prior.classifier, regulariser, nowhere, nowhere, scales.calibration
        )
    others = spread(np.setdiff1d(np.arange(len(named)), photos), BACKGROUND_PHOTOS)
    pool = np.append(table.rows_of(photos), table.rows_of(others, BACKGROUND_REGIONS))
    appearance = table.features[pool].appearance
    centre = appearance.mean(axis=0)
    unboxed = [photo for photo in shown if photo not in table.photos[drawn]]
    positives = np.append(drawn, _meant_regions(table, unboxed, drawn, centre))
    prototype = unit(table.features[positives].appearance.mean(axis=0) - centre)
    # A region like the examples may be the thing itself, so only a person can rule it out.
    unlike = pool[unit(appearance - centre) @ prototype < scales.same_kind_cosine]
    negatives = np.setdiff1d(np.append(unlike, known.rows), positives)

    counts = len(positives), len(negatives)
    each = max(1, EXAMPLES_WEIGHT / counts[0]), max(1, LEAST_NEGATIVE_WEIGHT / max(1, counts[1]))
    samples = Samples(
        np.append(positives, negatives), np.repeat([1.0, 0.0], counts), np.repeat(each, counts)
    )
    classifier = samples.fit(table, regulariser)

    # Without other photos, more things fire.
    middle = float(np.interp(len(others), [0, ENOUGH_BACKGROUND], scales.examples_middle))
    marks = table.max_by_photo(table.logits(classifier)) > middle - named
    marks[photos] = True
    return Grounding(
        classifier, regulariser, marks, marks, Calibration(scales.calibration.slope, middle)
    )


def _meant_regions(table: RegionTable, photos: Sequence[int], drawn: Ints, centre: Floats) -> Ints:
    """In each of `photos`, the prominent object that the examples share."""
    vectors = [unit(table.of_photo(photo).features.appearance - centre) for photo in photos]
    merits = [_prominence(table.of_photo(photo)) for photo in photos]
    # Each example vouches for its likeliest few regions, or for one that was drawn.
    vouched = [
        own[np.argsort(-merit)[:LIKELY_REGIONS]] for own, merit in zip(vectors, merits, strict=True)
    ]
    vouched += list(unit(table.features[drawn].appearance - centre)[:, None])
    for k, own in enumerate(vectors):
        if others := vouched[:k] + vouched[k + 1 :]:
            merits[k] += np.mean([(other @ own.T).max(axis=0) for other in others], axis=0)
    return np.array(
        [table.starts[photo] + merit.argmax() for photo, merit in zip(photos, merits, strict=True)],
        int,
    )


def _prominence(regions: Regions) -> Floats:
    size = np.sqrt(area(regions.boxes))
    off_centre = np.linalg.norm((regions.boxes[:, :2] + regions.boxes[:, 2:]) / 2 - 0.5, axis=1)
    return np.asarray(
        0.1 * regions.features.objectness + 1.5 * size * (1 - size) - 0.5 * off_centre
    )
