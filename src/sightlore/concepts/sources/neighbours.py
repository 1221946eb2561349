"""Finding thumbnails that look alike, without comparing every pair."""

from typing import Any

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.media.thumbnails import THUMBNAIL_SIZE

BLOCK = 512  # thumbnails that are all compared with each other
NEIGHBOURS = 4  # taken from each tree
LEEWAY = 1.0  # a tree may miss a neighbour that is over half as far as the limit, or the last found


class Trees:
    """k-d trees of thumbnails' lowest frequencies. Two of a size merge, so they stay few."""

    def __init__(self, values: Floats, correlation: float) -> None:
        self._values, self._correlation = values, correlation
        self._groups: list[Ints] = []
        self._trees: list[Any] = []

    def add(self, members: Ints) -> None:
        from scipy.spatial import KDTree

        while self._groups and len(self._groups[-1]) < 2 * len(members):
            members = np.append(self._groups.pop(), members)
            self._trees.pop()
        if len(members):
            self._groups.append(members)
            self._trees.append(KDTree(_low_frequencies(self._values[members]), 32))

    def near(self, values: Floats, newcomers: Ints) -> tuple[Ints, Ints]:
        """Pairs of a row of `values` and a member or newcomer, that correlate above the limit."""
        least = self._correlation * values.shape[1]
        rows, members = [np.empty(0, int)], [np.empty(0, int)]
        reach = np.sqrt(2 * (1 - self._correlation) * values.shape[1])
        points = _low_frequencies(values) if self._trees else None
        for group, tree in zip(self._groups, self._trees, strict=True):
            found = tree.query(points, NEIGHBOURS, LEEWAY, distance_upper_bound=reach)[1]
            rows.append(np.nonzero(found < len(group))[0])
            members.append(group[found[found < len(group)]])
        row, member = np.concatenate(rows), np.concatenate(members)
        alike = np.vecdot(values[row], self._values[member]) > least
        others, places = np.nonzero(values @ self._values[newcomers].T > least)
        return np.append(row[alike], others), np.append(member[alike], newcomers[places])


def blocks(count: int) -> list[Ints]:
    return np.split(np.arange(count), range(BLOCK, count, BLOCK)) if count else []


def _low_frequencies(values: Floats) -> Floats:
    """Distances between these are never longer than between the thumbnails."""
    from scipy.fft import dctn

    grids = values.reshape(-1, THUMBNAIL_SIZE, THUMBNAIL_SIZE, 3)
    spectra = dctn(grids, axes=(1, 2, 3), norm="ortho")
    grey, colour = spectra[:, :4, :4, 0], spectra[:, :2, :2, 1:]
    return np.hstack([each.reshape(len(values), -1) for each in (grey, colour)])
