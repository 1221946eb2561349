"""`tangram solve`, and the hints of the labelling page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from sightlore.common.arrays import Floats
from sightlore.common.files import PathLike, name_as_text, safe_name, write_folder
from sightlore.common.reporting import Reporter
from sightlore.media.collection import each_readable
from sightlore.media.plots import strip
from sightlore.shapes.ink import ImageLike, each_image, name_of, open_colours, picture_of
from sightlore.shapes.tangram.geometry import CORNERS, TANS, centred
from sightlore.shapes.tangram.raster import Raster
from sightlore.shapes.tangram.recording import Recording
from sightlore.shapes.tangram.refinement import completed, settled
from sightlore.shapes.tangram.search import Placed, arrangements
from sightlore.shapes.tangram.silhouettes import readings
from sightlore.shapes.tangram.solution import COLOURS, LARGEST_FIRST, Solution

SOLVED_IOU, EXACT_IOU = 0.95, 0.975
BUDGETS = (300, 2500)  # steps of the search, of about a millisecond each
RIVALS = 6  # arrangements that are tried after one that only just solves
PANEL = 480  # pixels
RECORDING, PICTURE = "recording.json", "solution.png"


@dataclass(frozen=True)
class Arrangement:
    """The seven tans, laid on a silhouette."""

    file: str | None
    solved: bool
    """False if no solution was found, and this is only the nearest fit."""
    iou: float
    tans: list[list[list[float]]]
    """Each tan's corners, in pixels of the upright image."""
    recording: Recording = field(repr=False)
    picture: bytes = field(repr=False)
    """A PNG: the image, and the tans on it."""

    def to_json(self) -> dict[str, Any]:
        return {"file": self.file, "solved": self.solved, "iou": self.iou, "tans": self.tans}

    def save(self, out: PathLike) -> Path:
        """Into a new folder in `out`, named after the image. It returns that folder."""
        stem = safe_name(name_as_text(Path(self.file or "").stem), "figure")
        files = {RECORDING: self.recording.to_bytes(), PICTURE: self.picture}
        for number in count(1):
            folder = Path(out, stem if number == 1 else f"{stem}-{number}")
            if not folder.exists():
                write_folder(folder, files.items())
            if all((folder / n).is_file() and (folder / n).read_bytes() == files[n] for n in files):
                break
        return folder


def solve(image: ImageLike) -> Arrangement:
    """Find the seven tans of a silhouette, in a drawing or a photo."""
    colours = open_colours(image)
    iou, layout, raster = _best_reading(list(readings(colours, name_of(image))))
    corners, solved = (
        np.asarray(cv2.perspectiveTransform(layout, raster.to_image), float),
        iou >= SOLVED_IOU,
    )
    pixels = corners * picture_of(image).width / colours.shape[1]
    return Arrangement(
        str(image) if isinstance(image, str | Path) else None,
        solved,
        round(iou, 4),
        [tan[:n].round(2).tolist() for tan, n in zip(pixels, CORNERS, strict=True)],
        _recording(centred(layout), solved),
        _picture(colours, corners, f"{'Solved' if solved else 'Nearest fit'}: IoU {iou:.2f}"),
    )


def solve_each(
    images: ImageLike | Sequence[ImageLike], *, reporter: Reporter | None = None
) -> Iterator[Arrangement]:
    """Files and folders. Of several, unreadable ones are skipped."""
    reporter = reporter or Reporter()
    return each_readable(each_image(images, reporter), lambda image: [solve(image)], reporter)


def fill(silhouette: Raster, fixed: Placed, budget: int) -> tuple[float, Floats]:
    """The best layout that is found, after its IoU."""
    best, best_iou, rivals = TANS, -1.0, 0
    for placed in arrangements(silhouette, fixed, budget):
        layout = completed(silhouette, placed)
        if silhouette.iou(list(layout)) > best_iou - 0.04:
            layout = settled(silhouette, layout)
            if (iou := silhouette.iou(list(layout))) > best_iou:
                best, best_iou = layout, iou
        rivals += best_iou >= SOLVED_IOU
        if best_iou >= EXACT_IOU or rivals > RIVALS:
            break
    return best_iou, best


def _best_reading(rasters: list[Raster]) -> tuple[float, Floats, Raster]:
    """Each is searched briefly before any at length. A nearest fit is to the likeliest."""
    for budget in BUDGETS[len(rasters) == 1 :]:
        attempts = []
        for raster in rasters:
            attempts.append((*fill(raster, {}, budget), raster))
            if attempts[-1][0] >= (SOLVED_IOU if budget == BUDGETS[-1] else EXACT_IOU):
                return attempts[-1]
    return attempts[0]


def _recording(layout: Floats, solved: bool) -> Recording:
    """A nearest fit has no moves and no target, so that it is never trained on."""
    if not solved:
        return Recording(None, None, layout[None])
    steps = Solution(layout, LARGEST_FIRST).trace("disorder", np.random.default_rng(0))
    return Recording(None, layout, np.stack(steps))


def _picture(colours: np.ndarray, corners: Floats, caption: str) -> bytes:
    zoom = 2 * PANEL / max(colours.shape)  # and then halved, which smooths the edges
    size = [max(2, round(zoom * side)) for side in colours.shape[1::-1]]
    given = Image.fromarray(colours).resize((size[0], size[1]))
    laid = Image.blend(given, Image.new("RGB", given.size, "white"), 0.7)
    pen = ImageDraw.Draw(laid, "RGBA")
    for tan, colour in zip(corners * zoom, COLOURS, strict=True):
        pen.polygon(tan.ravel().tolist(), f"{colour}dd", "white", 3)
    pen.text((12, 8), caption, "black", font_size=36)
    return strip([given.reduce(2), laid.reduce(2)])
