"""A plan of folds for one image, as JSON and as a picture strip."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from sightlore.common.arrays import Bools, Floats
from sightlore.common.files import PathLike, json_bytes, require_vacant, write_folder
from sightlore.media.plots import png, strip
from sightlore.shapes.folding.garment import Garment
from sightlore.shapes.folding.pictures import marked_photo, step_panels
from sightlore.shapes.folding.simulator import Fold

_SIDES = {"row": ("bottom", "top"), "column": ("right", "left")}


@dataclass(frozen=True)
class FoldPlan:
    """The folds for one garment."""

    folds: tuple[Fold, ...]
    states: Bools
    """(folds + 1, 84, 84)."""
    scores: Floats
    """One a state."""
    garment: Garment = field(repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """The image's width and height."""
        return self.garment.size

    def to_json(self) -> dict[str, Any]:
        steps = []
        for fold, before, score in zip(self.folds, self.states, self.scores[1:], strict=False):
            steps.append(
                {
                    "axis": fold.axis,
                    "line": fold.line,
                    "pixel": round(self.garment.pixel(fold.axis, fold.line), 1),
                    "moves": _SIDES[fold.axis][fold.moves_lower(before)],
                    "score": round(float(score), 4),
                }
            )
        return {"score": round(float(self.scores[0]), 4), "steps": steps}

    def save(self, out: PathLike) -> None:
        require_vacant(Path(out))
        files = {"plan.json": json_bytes(self.to_json())}
        files["plan.png"] = strip(step_panels(self.garment, self.folds, self.states, self.scores))
        if self.garment.mask is not None:
            files["photo.png"] = png(marked_photo(self.garment, self.folds, self.states))
            files["mask.png"] = png(Image.fromarray(self.garment.mask).resize(self.size))
        write_folder(Path(out), files.items())
