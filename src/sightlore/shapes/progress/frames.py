"""Frames as a scorer takes them: silhouettes, or the features of photos."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from sightlore.common.arrays import Bools, Floats
from sightlore.nn.devices import infer
from sightlore.shapes.folding import simulator
from sightlore.shapes.ink import from_ground, ink_of, whole_frame
from sightlore.shapes.progress.photo_encoder import PhotoEncoder, photo_batch
from sightlore.shapes.progress.scorers import SILHOUETTE_SIDE
from sightlore.shapes.training.augmentation import dihedral

TONE_TOLERANCE = 28  # of 255
PLAIN_SHARE = 0.97
FLATTEST_GROUND, FLATTEST_CLOTH = 4.0, 0.05  # of a photo: its grain, and its cloth's shading


def two_tone_share(colours: np.ndarray) -> float:
    """The share of a frame that is one of two colours, leaving out the edges between them."""
    small = cv2.resize(colours, (96, 96), interpolation=cv2.INTER_NEAREST).astype(np.int16)
    pixels = small.reshape(-1, 3)
    first = np.median(pixels, axis=0)
    off = abs(small - first).max(axis=-1) > TONE_TOLERANCE
    if not off.any():
        return 1.0
    far = abs(small[off] - first).max(axis=-1)
    second = np.median(small[off][far >= np.median(far)], axis=0)
    other = off & (abs(small - second).max(axis=-1) > TONE_TOLERANCE)
    return 1 - float(cv2.erode(other.astype(np.uint8), np.ones((3, 3), np.uint8)).mean())


def is_silhouette(colours: np.ndarray) -> bool:
    """Two flat tones. A photo of a plain garment on a plain floor has two, but with shading."""
    distance, grain = from_ground(colours)
    drawn = cv2.erode((distance > distance.max() / 2).astype(np.uint8), np.ones((5, 5), np.uint8))
    shading = distance[drawn > 0].std() / distance.max() if drawn.any() else 0
    flat = not grain or (grain <= FLATTEST_GROUND and shading <= FLATTEST_CLOTH)
    return bool(flat and two_tone_share(colours) >= PLAIN_SHARE - 0.05)


def silhouette(colours: np.ndarray, name: str) -> Floats:
    """At the cloth simulator's size, which is three times the network's."""
    return whole_frame(ink_of(colours, name), simulator.SIDE)


def silhouette_batch(silhouettes: Floats | Bools) -> Tensor:
    fine = torch.from_numpy(np.array(silhouettes, np.float32))[:, None]
    return torch.nn.functional.avg_pool2d(fine, simulator.SIDE // SILHOUETTE_SIDE)


def photo_features(encoder: PhotoEncoder, frames: Sequence[np.ndarray], pose: int = 0) -> Tensor:
    return infer(encoder, dihedral(photo_batch(list(frames)), pose))
