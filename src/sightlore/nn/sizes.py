"""The sizes of image that the dense detector takes. This module loads no PyTorch."""

from sightlore.common.arrays import Floats, Ints, at_least, namespace

MULTIPLE = 16


def input_size(sides: Floats) -> Ints:
    """The nearest to these, in pixels."""
    xp = namespace(sides)
    size: Ints = xp.astype(at_least(xp.round(sides / MULTIPLE), 2) * MULTIPLE, xp.int64)
    return size
