"""The seven tans, on a board of 100 x 100 units with y downwards.

A tan is four corners (4, 2) in clockwise order; a triangle repeats its last. A layout is (7, 4, 2).
"""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.shapes.polygons import signed_area, turned

BOARD = 100
TURN = 15  # degrees
PARALLELOGRAM = 3
TOTAL_AREA = 1600
SHAPE_TOLERANCE = 1


def _triangle(radius: float) -> list[tuple[float, float]]:
    return [(0, -radius), (radius, 0), (0, radius), (0, radius)]


# Two small triangles, the square, the parallelogram, the medium triangle and two large ones.
TANS = np.array(
    [
        *[_triangle(10)] * 2,
        [(0, -10), (10, 0), (0, 10), (-10, 0)],
        [(5, -15), (5, 5), (-5, 15), (-5, -5)],
        _triangle(10 * 2**0.5),
        *[_triangle(20)] * 2,
    ]
)
CORNERS = np.array([3, 3, 4, 4, 3, 3, 3])
AREAS = signed_area(TANS)
KINDS = np.array([0, 0, 2, 3, 4, 5, 5])  # the first tan of the same shape


def mirrored(tan: int) -> Floats:
    """Only the parallelogram differs from its mirror image."""
    return np.asarray((TANS[tan] * (-1, 1))[::-1] if tan == PARALLELOGRAM else TANS[tan])


def posed(tan: int, x: float, y: float, turns: int, flipped: bool) -> Floats:
    shape = turned(mirrored(tan) if flipped else TANS[tan], np.radians(TURN * turns))
    return np.asarray(shape + np.array([x, y]))


def centred(layout: Floats) -> Floats:
    return np.asarray(layout + (BOARD - layout.min(axis=(0, 1)) - layout.max(axis=(0, 1))) / 2)


def layout_of(polygons: Sequence[Floats]) -> Floats:
    """Seven tans of any scale and order, as a centred layout. ValueError if they are not tans."""
    if len(polygons) != len(TANS) or any(p.shape not in ((3, 2), (4, 2)) for p in polygons):
        raise ValueError("it does not have seven pieces of three or four corners")
    areas = np.array([signed_area(polygon) for polygon in polygons])
    if not (np.isfinite(areas).all() and areas.all()):
        raise ValueError("a piece has no area")
    scale = (TOTAL_AREA / abs(areas).sum()) ** 0.5
    clockwise = [p[:: int(np.sign(area))] * scale for p, area in zip(polygons, areas, strict=True)]
    pieces = np.stack([np.vstack([p, p[-1:]])[:4] for p in clockwise])
    unused, layout = list(range(len(TANS))), []
    for tan in TANS:
        errors = [abs(_spans(pieces[k]) - _spans(tan)).max() for k in unused]
        if min(errors) >= SHAPE_TOLERANCE:
            raise ValueError("its pieces are not the seven tans")
        layout.append(pieces[unused.pop(int(np.argmin(errors)))])
    return centred(np.stack(layout))


def are_tans(layouts: Floats) -> bool:
    return bool(abs(_spans(layouts) - _spans(TANS)).max() < SHAPE_TOLERANCE)


def _spans(polygons: Floats) -> Floats:
    """Edge lengths and area, which tell the tans apart in any pose."""
    lengths = np.sort(np.linalg.norm(np.roll(polygons, -1, axis=-2) - polygons, axis=-1))
    return np.concatenate([lengths, signed_area(polygons)[..., None] / 20], axis=-1)
