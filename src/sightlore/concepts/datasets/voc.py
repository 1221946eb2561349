"""Reading PASCAL VOC."""

import xml.etree.ElementTree as ElementTree
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import name_as_text
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox
from sightlore.concepts.datasets.problems import Problems
from sightlore.media.images import list_files


def voc_files(folder: Path) -> list[Path]:
    own = folder / "Annotations" if (folder / "Annotations").is_dir() else folder
    return list_files(own, lambda name: name.lower().endswith(".xml") and not name.startswith("."))


def read_voc(file: Path, root: Path, problems: Problems) -> ListedPhoto:
    try:
        annotation = ElementTree.parse(file).getroot()
        if annotation.tag != "annotation":
            raise ValueError(f"it starts with <{annotation.tag}>")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise SightloreError(f"{file} is not a VOC annotation ({error}). Mend it.") from None
    within = (
        file.parent.relative_to(root / "Annotations")
        if file.is_relative_to(root / "Annotations")
        else Path()
    )
    folders = [root / "JPEGImages" / within, root / "images" / within, file.parent]
    stated = (annotation.findtext("filename") or "").strip()
    # The file's own name outranks the stated one, which renaming a pair leaves stale.
    names = [name_as_text(file.stem) + (Path(stated).suffix or ".jpg"), stated or file.stem]
    photo = ListedPhoto(names, folders, size=_size(annotation))
    for element in annotation.findall("object"):
        try:
            photo.boxes.append(_box(element))
        except ValueError:
            problems.add("objects left out, as they lack a box", file.name)
    return photo


def _size(annotation: ElementTree.Element) -> tuple[float, float] | None:
    try:
        return float(annotation.findtext("size/width", "")), float(
            annotation.findtext("size/height", "")
        )
    except ValueError:
        return None


def _box(element: ElementTree.Element) -> TrueBox:
    sides = ("xmin", "ymin", "xmax", "ymax")
    x0, y0, x1, y1 = (float(element.findtext(f"bndbox/{side}", "")) for side in sides)
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    # VOC counts pixels from 1 and includes both ends.
    return TrueBox(element.findtext("name", "").strip(), (x0 - 1, y0 - 1, x1, y1), difficult)
