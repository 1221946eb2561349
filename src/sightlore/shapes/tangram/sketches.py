"""Figures as a hand might sketch them: strokes along the tans' edges, or their silhouette.

Every sketch is a class of its own, so there is no end of classes to tell apart.
"""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints
from sightlore.shapes.ink import MARGIN
from sightlore.shapes.polygons import turned
from sightlore.shapes.tangram.geometry import CORNERS, TANS

STROKED, FILLED, OUTLINED = range(3)
STYLE_SHARES = (0.8, 0.1, 0.1)
STROKE_SHARES = (0.15, 0.3, 0.3, 0.15, 0.1)  # of sketches with one stroke, two, and so on
EDGE_SHARES = (0.3, 0.2, 0.2, 0.15, 0.15)  # likewise, of strokes
WALK = len(EDGE_SHARES) + 1  # corners
LEAST_CANVAS = 84  # pixels
# How two hands differ: standard deviations, in radians, logs, and shares of the sketch's size.
CORNER_JITTER, STROKE_SHIFT, STROKE_WARP, WHOLE_WARP, BEND = 0.028, 0.03, 0.1, 0.14, 0.045
PENS = (0.02, 0.12)  # as shares of the image
_SUBPIXEL_BITS = 3

# A layout's 28 corners, numbered in a row: the next one around its tan, either way.
_TAN, _CORNER = np.divmod(np.arange(4 * len(TANS)), 4)
_CORNER = np.minimum(_CORNER, CORNERS[_TAN] - 1)
_NEIGHBOURS = np.stack([4 * _TAN + (_CORNER + way) % CORNERS[_TAN] for way in (1, -1)])


@dataclass(frozen=True)
class Sketches:
    walks: Floats  # (n, strokes, WALK, 2); a short one repeats its last corner
    rounded: Bools  # (n, strokes, WALK)
    shown: Bools  # (n, strokes)
    styles: Ints  # (n,)

    def twice(self) -> "Sketches":
        return Sketches(*(np.concatenate([getattr(self, f.name)] * 2) for f in fields(self)))


def choose_sketches(layouts: Floats, rng: np.random.Generator) -> Sketches:
    """Two for each of the layouts (n, 7, 4, 2). They differ in a stroke, as letters often do."""
    count, strokes = len(layouts), len(TANS)
    points = turned(layouts.reshape(count, -1, 2), np.pi / 4 * rng.integers(8, size=count))
    styles = rng.choice(len(STYLE_SHARES), count, p=STYLE_SHARES)
    solid = (styles != STROKED)[:, None]
    # Strokes start on neighbouring tans, so that most of them meet.
    centres = points.reshape(layouts.shape).mean(axis=2)
    tans = np.linalg.norm(
        centres - centres[np.arange(count), rng.integers(7, size=count), None], axis=2
    ).argsort(axis=1)
    crowd = np.where(
        solid, np.arange(strokes), rng.integers(rng.integers(2, 8, (count, 1)), size=tans.shape)
    )
    first = 4 * np.take_along_axis(tans, crowd, axis=1) + rng.integers(3, size=tans.shape)
    edges = np.where(solid, WALK - 1, 1 + rng.choice(WALK - 1, tans.shape, p=EDGE_SHARES))
    walks = _walk(points, first, edges, solid | (rng.random(tans.shape) < 0.3), rng)
    rounded = rng.random(walks.shape[:3]) < rng.choice([0, 0.5, 1, 1], (count, 1, 1))
    used = np.where(
        solid[:, 0],
        rng.integers(2, strokes, count),
        1 + rng.choice(len(STROKE_SHARES), count, p=STROKE_SHARES),
    )[:, None]
    places = np.arange(strokes)
    other = (places < used - 1) | (places == used)
    shown = np.concatenate([places < used, other])
    pair = Sketches(walks, rounded, shown[:count], styles).twice()
    return Sketches(pair.walks, pair.rounded, shown, pair.styles)


def draw_sketches(sketches: Sketches, side: int, rng: np.random.Generator) -> np.ndarray:
    """Each by a different hand, framed as `close_up` frames a drawing: bytes (n, side, side)."""
    count, zoom = len(sketches.styles), -(-LEAST_CANVAS // side)
    fine, solid = zoom * side, (sketches.styles != STROKED)[:, None, None, None]
    walks = _framed(sketches.walks, sketches.shown)
    paths = _framed(_by_hand(walks, sketches.rounded, solid, rng), sketches.shown)
    paths = paths * rng.uniform(0.9, 1.08, (count, 1, 1, 1)) + rng.normal(
        0, 0.015, (count, 1, 1, 2)
    )
    pixels = np.rint(((paths / MARGIN + 0.5) * fine - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    pens = np.rint(fine * PENS[0] * (PENS[1] / PENS[0]) ** rng.random(count) ** 1.5).astype(int)
    canvases = np.zeros((count, fine, fine), np.uint8)
    for canvas, strokes, shown, style, pen in zip(
        canvases, pixels, sketches.shown, sketches.styles, pens.tolist(), strict=True
    ):
        if style == STROKED:
            cv2.polylines(canvas, list(strokes[shown]), False, (255,), pen, shift=_SUBPIXEL_BITS)
            continue
        for stroke in strokes[shown]:
            cv2.fillConvexPoly(canvas, cv2.convexHull(stroke), (255,), shift=_SUBPIXEL_BITS)
        if style == OUTLINED:
            contours, _ = cv2.findContours(canvas, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            canvas[:] = 0
            cv2.drawContours(canvas, contours, -1, (255,), max(zoom, pen // 2))
    small = cv2.resize(
        canvases.reshape(-1, fine), (side, count * side), interpolation=cv2.INTER_AREA
    )
    return small.reshape(count, side, side)


def _walk(
    points: Floats, first: Ints, edges: Ints, staying: Bools, rng: np.random.Generator
) -> Floats:
    """From corner to corner. Unless `staying`, it may cross to a tan that has the same corner."""
    each = np.arange(len(points))[:, None]
    meeting = abs(points[:, :, None] - points[:, None]).sum(axis=3) < 1
    places, way = [first], rng.integers(2, size=first.shape)
    for step in range(WALK - 1):
        here, onward = places[-1], _NEIGHBOURS[way, places[-1]]
        across = (meeting[each, here] * rng.random((*here.shape, points.shape[1]))).argmax(axis=2)
        other_way = rng.integers(2, size=first.shape)
        other = _NEIGHBOURS[other_way, across]
        crossing = ~staying & ~meeting[each, other, places[max(0, step - 1)]]
        way = np.where(crossing, other_way, way)
        places.append(np.where(step < edges, np.where(crossing, other, onward), here))
    return points[each[..., None], np.stack(places, axis=2)]


def _by_hand(walks: Floats, rounded: Bools, solid: Bools, rng: np.random.Generator) -> Floats:
    """Paths (n, strokes, points, 2). Tans of a silhouette stay together."""
    count, strokes = walks.shape[:2]
    moves = np.diff(walks, axis=2, prepend=walks[:, :, :1])
    jitter = rng.normal(0, CORNER_JITTER, walks.shape) * (moves != 0).any(axis=3, keepdims=True)
    middle = walks.mean(axis=2, keepdims=True)
    own = (walks - middle) @ rng.normal(0, STROKE_WARP, (count, strokes, 2, 2))
    own += rng.normal(0, STROKE_SHIFT, middle.shape) + jitter
    walks = walks + own * np.where(solid, 0, rng.uniform(0.3, 1.4, (count, 1, 1, 1)))

    # A rounded corner is a Bezier curve from the middle of one edge to that of the next.
    before, corner, after = walks[:, :, :-2], walks[:, :, 1:-1], walks[:, :, 2:]
    reach = np.clip(0.5 * rounded[:, :, 1:-1] + rng.normal(0, 0.1, corner.shape[:3]), 0, 0.5)[
        ..., None
    ]
    t = np.linspace(0, 1, 5)[:, None]
    curves = corner[..., None, :] + (1 - t) ** 2 * (reach * (before - corner))[..., None, :]
    curves += t**2 * (reach * (after - corner))[..., None, :]
    curves = curves.reshape(count, strokes, -1, 2)
    # A walk that comes round to its first edge again is a closed loop.
    loop = solid | (abs(moves[:, :, 1:2] - moves[:, :, -2:]).sum(axis=3, keepdims=True) < 1e-3).any(
        axis=2, keepdims=True
    )
    start, end = (np.where(loop, curves[:, :, [k]], walks[:, :, [k]]) for k in (0, -1))
    paths = np.concatenate([start, (start + curves[:, :, :1]) / 2, curves, end], axis=2)

    waves = np.sin(paths @ rng.normal(0, 3, (count, 1, 2, 2)) + rng.uniform(0, 7, (count, 1, 1, 2)))
    paths = paths + waves * rng.normal(0, BEND, (count, 1, 1, 2))
    return np.asarray(paths @ (np.eye(2) + rng.normal(0, WHOLE_WARP, (count, 1, 2, 2))))


def _framed(paths: Floats, shown: Bools) -> Floats:
    """Within a square of side one about the origin."""
    seen = np.where(
        shown[..., None, None], paths, paths[np.arange(len(paths)), shown.argmax(axis=1), None]
    )
    x, y = seen[..., 0].reshape(len(paths), -1), seen[..., 1].reshape(len(paths), -1)
    low, high = np.stack([x.min(1), y.min(1)], 1), np.stack([x.max(1), y.max(1)], 1)
    steps = np.diff(paths, axis=2)
    lengths = np.hypot(steps[..., 0], steps[..., 1]) * shown[..., None]
    mass = (
        np.einsum("nsp,nspk->nk", lengths, paths[:, :, 1:] - steps / 2)
        / lengths.sum(axis=(1, 2))[:, None]
    )
    centre = (mass + (low + high) / 2) / 2
    size = 2 * np.maximum(high - centre, centre - low).max(axis=1)
    return np.asarray((paths - centre[:, None, None]) / size[:, None, None, None])
