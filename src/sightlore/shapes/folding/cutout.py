"""Cutting a garment out of a photo: DINOv2 finds it, and GrabCut its edge."""

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import binary_fill_holes

from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import UnreadableImage
from sightlore.common.reporting import Reporter
from sightlore.media.images import Picture
from sightlore.pretrained.checkpoint import find_checkpoint
from sightlore.pretrained.dinov2.network import Dinov2Network
from sightlore.pretrained.runtime import choose_runtime
from sightlore.shapes.folding.clothing import clothing_probability

PATCHES, WORKING_SIDE = 1000, 400
HANGER = 0.045  # of the garment's size; anything thinner is cut off
AREAS = (0.04, 0.85)  # of the photo
MOST_CUT_OFF = 0.2  # of the photo's rim
LEAST_SYMMETRY, LEAST_CLOTHING = 0.55, 0.08


def cut_out(photo: np.ndarray, name: str, reporter: Reporter) -> Bools:
    """The garment's pixels. It refuses a photo in which it finds none."""
    zoom = WORKING_SIDE / max(photo.shape)
    size = [max(16, round(zoom * side)) for side in photo.shape[1::-1]]
    small = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
    likely = cv2.resize(_foreground(photo, reporter), size, interpolation=cv2.INTER_LINEAR)
    mask = _main_piece(_snapped(small, _main_piece(likely > 0.6), likely > 0.85))
    if problem := _problem(small, mask, reporter):
        advice = "Photograph one whole garment, spread out on a ground of another colour"
        raise UnreadableImage(name, f"{problem}. {advice}")
    return np.asarray(cv2.resize(mask.astype(np.float32), photo.shape[1::-1]) > 0.5)


def _foreground(photo: np.ndarray, reporter: Reporter) -> Floats:
    """For each patch, from 0 to 1. The rim is mostly ground, and the middle mostly not."""
    network = Dinov2Network(find_checkpoint("dinov2", reporter), choose_runtime(reporter))
    network.model.session(1, reporter)
    picture = Picture(Image.fromarray(photo), photo.shape[1], photo.shape[0])
    rows, columns, outputs = network.run(picture, PATCHES, 1)
    features = outputs["features"] - outputs["features"].mean(axis=0)
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-9
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    outward = np.maximum(abs(x), abs(y)).ravel()
    rim, middle = outward == 1, outward < 0.5
    score = features @ (features[middle].mean(axis=0) - features[rim].mean(axis=0))
    # Ridge regression on the surest patches, twice, lets every kind of ground and cloth count.
    for _ in range(2):
        split = _otsu(score)
        inside, outside = np.median(score[score >= split]), np.median(score[score <= split])
        share = (score - outside) / max(inside - outside, 1e-9)
        sure = (abs(share - 0.5) > 0.3) | (rim & (share < 0.6))
        known, wanted = features[sure], np.where(share[sure] > 0.6, 1.0, -1.0)
        gram = known.T @ known + 3 * np.eye(known.shape[1])
        score = features @ np.linalg.solve(gram, known.T @ (wanted - wanted.mean())) + wanted.mean()
    return np.asarray((score.reshape(rows, columns) / 2 + 0.5).clip(0, 1), np.float32)


def _otsu(values: Floats) -> float:
    low, spread = values.min(), max(float(np.ptp(values)), 1e-9)
    levels = (255 * (values - low) / spread).astype(np.uint8)
    return float(low + spread * cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0] / 255)


def _snapped(photo: np.ndarray, rough: Bools, sure: Bools) -> Bools:
    """Only a band along the rough edge may change, so a pale pattern is never cut away."""
    mask, band = rough.astype(np.uint8), _disc(WORKING_SIDE / PATCHES**0.5 * 1.3)
    labels = np.where(cv2.dilate(mask, band), cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    core = cv2.erode((rough & sure).astype(np.uint8), band, iterations=2) > 0
    labels[rough], labels[core] = cv2.GC_PR_FGD, cv2.GC_FGD
    if not 0.01 < rough.mean() < 0.99:
        return rough
    cv2.setRNGSeed(0)
    cv2.grabCut(
        photo, labels, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
    )
    return np.asarray(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)))


def _main_piece(mask: Bools) -> Bools:
    """Without a hanger's wire or arms, and then without its hook, which they held on."""
    disc = _disc(HANGER * 1.3 * mask.sum() ** 0.5)
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, disc)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(opened)
    if count < 2:
        return np.zeros_like(mask)
    return np.asarray(binary_fill_holes(labels == 1 + stats[1:, 4].argmax()))


def _problem(photo: np.ndarray, mask: Bools, reporter: Reporter) -> str | None:
    if not AREAS[0] < mask.mean() < AREAS[1]:
        return "no garment stands out from its ground"
    if np.concatenate([*mask[[0, -1]], *mask.T[[0, -1]]]).mean() > MOST_CUT_OFF:
        return "what it shows runs out of the frame"
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    shape = mask[box]
    symmetry = max(
        (shape & each).sum() / (shape | each).sum() for each in (shape[::-1], shape[:, ::-1])
    )
    alone = np.where(shape[..., None], photo[box], np.uint8(255))
    if symmetry < LEAST_SYMMETRY or clothing_probability(alone, reporter) < LEAST_CLOTHING:
        return "what it shows does not look like a garment"
    return None


def _disc(width: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(width) | 1,) * 2)
