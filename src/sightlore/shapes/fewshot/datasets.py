"""The paper's data sets that are made from others."""

import numpy as np

from sightlore.common.files import PathLike
from sightlore.shapes.fewshot.classes import Examples, read_examples
from sightlore.shapes.ink import open_colours

DOUBLE_SPLIT = (64, 16, 20)  # classes to train, validate and test on
LEAST_WHITE = 0.4


def double_mnist(mnist: PathLike, each: int = 40, seed: int = 0) -> list[Examples]:
    """The numbers 00 to 99, from MNIST's IDX file, in three parts that share no class or digit."""
    digits, rng = read_examples(mnist), np.random.default_rng(seed)
    bounds, labels = np.cumsum(DOUBLE_SPLIT)[:-1], np.array(digits.labels)
    pools = np.split(rng.permutation(len(labels)), bounds * len(labels) // 100)
    parts = []
    for numbers, pool in zip(np.split(rng.permutation(100), bounds), pools, strict=True):
        names = [f"{number:02}" for number in numbers for _ in range(each)]
        having = {digit: pool[labels[pool] == digit] for digit in "0123456789"}
        canvases = np.zeros((len(names), 36, 64), np.uint8)
        for canvas, name in zip(canvases, names, strict=True):
            for half, digit in enumerate(name):
                top, left = rng.integers(9), 32 * half + rng.integers(5)
                canvas[top : top + 28, left : left + 28] = digits.images[rng.choice(having[digit])]
        parts.append(Examples(list(canvases), names))
    return parts


def icons50(folder: PathLike) -> Examples:
    """Only icons on enough white to have an outline of their own, as in the paper."""
    icons = read_examples(folder)
    white = [(open_colours(image).min(axis=-1) >= 250).mean() for image in icons.images]
    return icons.only([k for k, share in enumerate(white) if LEAST_WHITE < share < 1])
