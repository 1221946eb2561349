"""Augments handwritten classes with more poses, broader pens, and filled shapes."""

import cv2
import numpy as np

from sightlore.common.arrays import Floats
from sightlore.shapes.fewshot.classes import Classes, Examples
from sightlore.shapes.fewshot.cosine_classifier import HANDWRITING, TrainingSet
from sightlore.shapes.ink import ImageLike, close_up, read_ink
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.solution import render

PENS = {0.0: 0.76, 0.03: 0.17, 0.07: 0.07}  # width added, as a share of the image: how often
FIGURE_SHARE = 0.06  # tangram silhouettes, as a share of the classes
BATCH = 256


def augment_glyphs(examples: Examples, side: int, rng: np.random.Generator) -> TrainingSet:
    def with_each_pen(image: ImageLike) -> Floats:
        ink = read_ink(image)
        widths = (max(1, round(pen * max(ink.shape))) for pen in PENS)
        nibs = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (n, n)) for n in widths)
        return np.stack([close_up(cv2.dilate(ink, nib).astype(float), side) for nib in nibs])

    drawn = Classes.of(examples, with_each_pen)
    count, each = int(FIGURE_SHARE * len(drawn.names)), len(drawn.labels) // len(drawn.names)
    layouts = [generate_solution(rng).layout for _ in range(count)]
    figures = [
        close_up(render(layout + rng.normal(0, 1, layout.shape), 100) / 255, side)
        for layout in layouts
        for _ in range(each)
    ]
    filled = np.rint(255 * np.reshape(figures, (-1, side, side))).astype(np.uint8)
    images = np.concatenate([drawn.images.reshape(-1, side, side), filled])
    labels = [drawn.labels.repeat(len(PENS)), len(drawn.names) + np.arange(count).repeat(each)]
    probabilities = np.append(
        np.tile(list(PENS.values()), len(drawn.labels)), np.ones(len(figures))
    )
    probabilities /= probabilities.sum()
    return TrainingSet(images, np.concatenate(labels), HANDWRITING, BATCH, True, probabilities)
