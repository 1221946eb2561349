"""The box that a click on an unboxed object means."""

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.boxes import area, iou, nms
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.encoder import Encoder
from sightlore.concepts.features.extraction import encode_photo
from sightlore.concepts.json_views import Json
from sightlore.media.images import held_picture
from sightlore.web.review.entry import Entry
from sightlore.web.review.state import Review
from sightlore.web.workspace import QUIET

OFFERED = 3
WINDOW = 6  # usual box sizes, in the part of the photo that the encoder is shown
# What a box loses, in logits: with the click on its edge, and at e times the usual size.
OFF_CENTRE, ODD_SIZE = 3.0, 4.0
LAST_RESORT = 0.12  # of the photo's side


def propose(review: Review, entry: Entry, x: float, y: float, concept: str) -> list[Json]:
    """The likeliest first: the model's own faint boxes, and then any object's."""
    with review.lock:
        review.inspect([entry])
        shown = entry.labelled(review.policy)
        faint = [d for d in entry.judged().detections if d not in shown.detections]
        usual = _usual_size(review, concept)
    point, limits = np.array([x, y]), np.array([shown.width, shown.height])
    faint.sort(
        key=lambda d: -np.log(d.score) + OFF_CENTRE * _off_centre(np.array(d.box), point) ** 2
    )
    offers = [
        (d.concept, np.array(d.box)) for d in faint if _off_centre(np.array(d.box), point) < 0.8
    ]
    if not offers:
        offers = [(concept, box) for box in _objects_at(entry, point, usual, _encoder(review))]
    half = (LAST_RESORT * limits.min() * np.ones(2) if usual is None else usual) / 2
    offers.append(
        (concept, np.concatenate([point - half, point + half]).clip(0, np.tile(limits, 2)))
    )
    boxes = np.array([box for _, box in offers])
    kept = nms(boxes, -np.arange(len(boxes), dtype=float), 0.7)
    if taken := [d.box for d in shown.detections]:
        kept[:-1] &= iou(boxes[:-1], np.array(taken)).max(axis=1) < 0.6
        kept[-1] |= not kept.any()
    return [
        {"concept": offers[k][0], "box": boxes[k].round(1).tolist()}
        for k in np.flatnonzero(kept)[:OFFERED]
    ]


def _usual_size(review: Review, concept: str) -> Floats | None:
    """The median width and height of a person's boxes, if the concept's sizes vary little."""
    known = (entry.known for entry in review.entries.values() if entry.known)
    boxes = np.array([b.box for each in known for b in each.boxes if b.concept == concept])
    if not len(boxes) or np.log(area(boxes)).std() > 1.2:
        return None
    return np.asarray(np.median(boxes[:, 2:] - boxes[:, :2], axis=0))


def _encoder(review: Review) -> Encoder:
    model = review.basis.model
    return model.encoder if model else open_encoder(review.workspace.encoder, QUIET)


def _objects_at(entry: Entry, point: Floats, usual: Floats | None, encoder: Encoder) -> Floats:
    with held_picture(entry.photo.path) as picture:
        limits = np.array([picture.width, picture.height])
        size = (
            limits if usual is None else np.minimum(limits, max(32, WINDOW * usual.max())).round()
        )
        corner = np.clip(point - size / 2, 0, limits - size).round()
        window = picture.pixels.crop((*corner.tolist(), *(corner + size).tolist()))
        window.thumbnail((2 * encoder.side,) * 2)
    regions = encode_photo(window, encoder, 1).regions
    boxes = regions.boxes * np.tile(size, 2) + np.tile(corner, 2)
    off_centre = _off_centre(boxes, point)
    merit = regions.features.objectness - OFF_CENTRE * off_centre**2
    if usual is not None:
        merit -= ODD_SIZE * abs(np.log((area(boxes) + 1) / usual.prod()) / 2)
    order = np.argsort(-merit)
    return np.asarray(boxes[order[(off_centre[order] < 1) & (area(boxes[order]) > 4)]])


def _off_centre(boxes: Floats, point: Floats) -> Floats:
    """0 at a box's centre, and 1 on its edge."""
    centres, halves = (boxes[..., 2:] + boxes[..., :2]) / 2, (boxes[..., 2:] - boxes[..., :2]) / 2
    return np.asarray((abs(point - centres) / (halves + 1e-6)).max(axis=-1))
