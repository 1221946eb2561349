"""Dividing photos between train and val."""

from collections.abc import Sequence

import numpy as np

from sightlore.concepts.records import Photo
from sightlore.concepts.sources.screening import relative_groups


def split_photos(photos: Sequence[Photo], val_share: float) -> list[str]:
    """Whole groups of look-alikes go to val, in a seeded order, while they fit."""
    if not val_share:
        return ["train"] * len(photos)
    groups = relative_groups(list(photos))
    sizes, room = np.bincount(groups), max(1, round(val_share * len(groups)))
    in_val: set[int] = set()
    for group in np.random.default_rng(0).permutation(len(sizes)).tolist():
        if sizes[group] <= room and len(in_val) + 1 < len(sizes):
            in_val.add(group)
            room -= sizes[group]
    return ["val" if group in in_val else "train" for group in groups]
