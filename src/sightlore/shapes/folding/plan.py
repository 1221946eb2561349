"""A plan of folds for one image, as JSON and as a picture strip."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sightlore.common.arrays import Bools, Floats
from sightlore.common.files import PathLike, json_bytes, require_vacant, write_folder
from sightlore.media.plots import strip
from sightlore.shapes.folding.simulator import SIDE, Fold

ZOOM = 3
_SIDES = {"row": ("bottom", "top"), "column": ("right", "left")}


@dataclass(frozen=True)
class FoldPlan:
    """The folds for one garment."""

    folds: tuple[Fold, ...]
    states: Bools
    """(folds + 1, 84, 84)."""
    scores: Floats
    """One a state."""
    size: tuple[int, int]
    """The image's width and height."""

    def to_json(self) -> dict[str, Any]:
        steps = []
        for fold, before, score in zip(self.folds, self.states, self.scores[1:], strict=False):
            extent = self.size[fold.axis == "row"]
            steps.append(
                {
                    "axis": fold.axis,
                    "line": fold.line,
                    "pixel": round(
                        extent / 2 + ((fold.line + 0.5) / SIDE - 0.5) * max(self.size), 1
                    ),
                    "moves": _SIDES[fold.axis][fold.moves_lower(before)],
                    "score": round(float(score), 4),
                }
            )
        return {"score": round(float(self.scores[0]), 4), "steps": steps}

    def save(self, out: PathLike) -> None:
        require_vacant(Path(out))
        panels = [self._panel(step) for step in range(len(self.states))]
        write_folder(
            Path(out), [("plan.json", json_bytes(self.to_json())), ("plan.png", strip(panels))]
        )

    def _panel(self, step: int) -> Image.Image:
        colours = np.where(self.states[step][..., None], (40, 70, 130), 255).astype(np.uint8)
        panel = Image.fromarray(colours.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1))
        draw = ImageDraw.Draw(panel)
        if step < len(self.folds):
            at, end = (self.folds[step].line + 0.5) * ZOOM, SIDE * ZOOM
            crease = (0, at, end, at) if self.folds[step].axis == "row" else (at, 0, at, end)
            draw.line(crease, "#e4572e", 2)
        draw.text((6, 4), f"{self.scores[step]:.2f}", "black", font_size=16)
        return panel
