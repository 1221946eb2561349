"""Reading PASCAL VOC."""

import math
import xml.etree.ElementTree as ElementTree
from collections.abc import Sequence
from pathlib import Path

from sightlore.common.files import name_as_text, read_text
from sightlore.common.problems import Problems
from sightlore.concepts.datasets.ground_truth import ListedPhoto, TrueBox, enclosing, is_set
from sightlore.concepts.datasets.locating import files_below, matching
from sightlore.concepts.datasets.splits import SplitLists, split_in


def voc_files(folder: Path, problems: Problems) -> list[Path]:
    own = folder / "Annotations" if (folder / "Annotations").is_dir() else folder
    return files_below(own, ".xml", problems)


def read_voc(files: Sequence[Path], root: Path, problems: Problems) -> list[ListedPhoto]:
    lists = SplitLists((split_in([f.stem]), f) for f in matching(root, "ImageSets/Main/*.txt"))
    photos = []
    for file in files:
        try:
            annotation = ElementTree.fromstring(read_text(file).strip())
        except (ElementTree.ParseError, ValueError, OSError) as error:
            problems.add("files left out, as they are not XML", f"{file.name}, {error}")
            continue
        if annotation.tag != "annotation":
            problems.add("files left out, as they are not VOC's XML", file.name)
            continue
        split = lists.split_of(file) or split_in(file.parent.relative_to(root).parts)
        photos.append(_photo(annotation, file, root, split, problems))
    return photos


def _photo(
    annotation: ElementTree.Element, file: Path, root: Path, split: str, problems: Problems
) -> ListedPhoto:
    within = (
        file.parent.relative_to(root / "Annotations")
        if file.is_relative_to(root / "Annotations")
        else Path()
    )
    folders = [root / "JPEGImages" / within, root / "images" / within, file.parent]
    stated = (annotation.findtext("filename") or "").strip()
    # The file's own name outranks the stated one, which renaming a pair leaves stale.
    names = [name_as_text(file.stem) + (Path(stated).suffix or ".jpg"), stated or file.stem]
    photo = ListedPhoto(names, folders, size=_size(annotation), split=split)
    for element in annotation.findall("object"):
        try:
            photo.boxes.append(_box(element))
        except ValueError:
            problems.add("objects left out, as they lack a name or a box", file.name)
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
    x0, y0, x1, y1 = (_number(element.findtext(f"bndbox/{side}", "")) for side in sides)
    # CVAT's own.
    extra = {
        a.findtext("name"): a.findtext("value") for a in element.findall("attributes/attribute")
    }
    if not (name := element.findtext("name", "").strip()):
        raise ValueError
    # VOC counts pixels from 1 and includes both ends. Some tools write fractions instead.
    first = int(max(x0, y0, x1, y1) > 1)
    xs, ys = [min(x0, x1) - first, max(x0, x1)], [min(y0, y1) - first, max(y0, y1)]
    box = enclosing(xs, ys, _number(extra.get("rotation") or "0"))
    return TrueBox(
        name, box, is_set(element.findtext("difficult")) or is_set(extra.get("difficult"))
    )


def _number(text: str) -> float:
    """A tool may follow its locale, and write 12,5."""
    if not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError
    return number
