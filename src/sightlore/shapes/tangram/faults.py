"""The one rule for a solved tangram: no tan is at fault."""

from collections import Counter

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.shapes.polygons import gaps
from sightlore.shapes.tangram.geometry import TANS, TURN

# Board units by which a tan may overlap another, stand apart, or reach out of its silhouette.
# A key moves a tan by one unit, and snapping may leave it that far off.
SLACK = 1.2
ASKEW_SLACK = 0.5  # for two tans that do not lie square to each other
SHIFTS_TRIED = 6


def find_faults(layout: Floats, target: Floats | None) -> dict[int, str]:
    """By tan: "overlapping", and else "crooked" or "outside" with a target and "apart" without."""
    distances = gaps(layout, layout) + 1e3 * np.eye(len(TANS))
    allowed = np.where(_are_square(layout, layout), SLACK, ASKEW_SLACK)
    if target is None:
        marks: dict[str, Bools | np.bool] = {"apart": _apart(distances < SLACK)}
    else:
        # People's silhouettes were made with tans that cut into each other a little.
        own = -(gaps(target, target) + 1e3 * np.eye(len(TANS))).min()
        allowed = np.maximum(allowed, own + 0.25)
        marks = {
            "outside": _outside(layout, target),
            "crooked": ~_are_square(layout, target).any(1),
        }
    marks["overlapping"] = (distances < -allowed).any(axis=1)
    return {tan: fault for fault, own in marks.items() for tan in np.flatnonzero(own).tolist()}


def _are_square(first: Floats, second: Floats) -> Bools:
    """(first, second): whether two tans' edges meet at multiples of 45 degrees."""

    def angles(layout: Floats) -> Floats:
        across, down = (layout[:, 1] - layout[:, 0]).T
        return np.asarray(np.degrees(np.arctan2(down, across)))

    return np.asarray(abs((angles(first)[:, None] - angles(second) + 22.5) % 45 - 22.5) < TURN / 2)


def _apart(touching: Bools) -> Bools:
    """All but the largest group."""
    joined = np.linalg.matrix_power(touching | np.eye(len(TANS), dtype=bool), len(TANS))
    return np.asarray(~joined[joined.sum(axis=1).argmax()])


def _outside(layout: Floats, target: Floats) -> Bools:
    """The figure may be anywhere, so the silhouette is laid where most of their corners meet."""
    offsets = (layout.reshape(-1, 1, 2) - target.reshape(1, -1, 2)).reshape(-1, 2)
    common = Counter(map(tuple, offsets.round(1).tolist())).most_common(SHIFTS_TRIED)
    middle = (layout.min((0, 1)) + layout.max((0, 1)) - target.min((0, 1)) - target.max((0, 1))) / 2
    shifts = [np.zeros(2), middle, *(np.array(shift) for shift, _ in common)]

    shares = np.linspace(0, 1, 8, endpoint=False)[:, None, None, None]
    rim = layout + shares * (np.roll(layout, -1, axis=1) - layout)  # (shares, tans, corners, 2)
    points = np.concatenate([rim, (rim + layout.mean(axis=1, keepdims=True)) / 2])
    dots = points.reshape(-1, 1, 2).repeat(4, axis=1)  # as polygons with no extent

    def beyond(shift: Floats) -> Bools:
        reach = gaps(dots - shift, target).min(axis=1).reshape(points.shape[:3])
        return np.asarray(reach.max(axis=(0, 2)) > SLACK)

    # On the silhouette itself, unless the figure fits clearly better elsewhere.
    found = list(map(beyond, shifts))
    best = min(found, key=np.count_nonzero)
    return best if best.sum() < min(found[0].sum(), len(TANS) / 2) else found[0]
