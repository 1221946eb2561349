"""The masks of Oxford's Flowers-17 and Flowers-102, as they are published."""

import re
from pathlib import Path

import numpy as np

from sightlore.common.arrays import Bools
from sightlore.common.errors import SightloreError
from sightlore.media.images import open_picture

CLASS_SIZE = 80  # Flowers-17 numbers its photos class by class
PETAL, BACKDROP = (128, 0, 0), (0, 0, 254)
LABELS = "imagelabels.mat"


def read_flowers(files: list[Path]) -> tuple[list[Bools], list[str]] | None:
    """Masks and labels, or None if `files` are neither set's."""
    named = [re.fullmatch(r"(image|segmim)_(\d{4,5})\.(png|jpg)", file.name) for file in files]
    kinds = {(file.parent, match and match[1]) for file, match in zip(files, named, strict=True)}
    if len(kinds) != 1 or not all(named) or files[0].parent.name not in ("trimaps", "segmim"):
        return None
    numbers = [int(match[2]) - 1 for match in named if match]
    if files[0].name.startswith("image"):
        masks = [_distance(file, PETAL) < 20 for file in files]
        labels = [number // CLASS_SIZE + 1 for number in numbers]
    else:
        labels = _labels_102(files[0].parent, numbers)
        masks = [_distance(file, BACKDROP) > 60 for file in files]  # JPEG blurs the blue
    kept = [k for k, mask in enumerate(masks) if mask.any()]  # a few published masks are empty
    return [masks[k] for k in kept], [str(labels[k]) for k in kept]


def _distance(file: Path, colour: tuple[int, int, int]) -> np.ndarray:
    pixels = open_picture(file, at_least=224).pixels
    return np.asarray(abs(np.asarray(pixels, np.int16) - np.array(colour, np.int16)).max(axis=-1))


def _labels_102(folder: Path, numbers: list[int]) -> list[int]:
    from scipy.io import loadmat

    for path in (folder / LABELS, folder.absolute().parent / LABELS):
        if path.is_file():
            try:
                return [int(label) for label in loadmat(path)["labels"].ravel()[numbers]]
            except Exception:  # scipy raises several kinds, some of its own
                raise SightloreError(f"{path} does not hold a label for each mask.") from None
    raise SightloreError(f"Flowers-102 needs its {LABELS}. Put it beside {folder}.")
