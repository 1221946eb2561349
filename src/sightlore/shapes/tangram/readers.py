"""Solved tangrams from files: recordings, the paper's solutions, and KiloGram."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import PathLike, decode_text, natural_key
from sightlore.common.reporting import Reporter
from sightlore.media import archives
from sightlore.media.folders import is_hidden
from sightlore.media.images import is_image_name
from sightlore.shapes.polygons import overlapping
from sightlore.shapes.tangram.figures import FIGURES
from sightlore.shapes.tangram.geometry import BOARD, PARALLELOGRAM, TANS, centred, layout_of, posed
from sightlore.shapes.tangram.recording import read_recording
from sightlore.shapes.tangram.solution import LARGEST_FIRST, Solution

PAPER_SOLUTIONS, PAPER_PUZZLES = "tangram_response.csv", "tangram.csv"
SOURCES = "recordings, images of silhouettes, the paper's CSV or KiloGram"
OVERLAP = 3  # board units; the paper's tool put tans on whole units, so neighbours cut in a little
MAX_ANNOTATION_BYTES = 500_000_000
_IN_ORDER = tuple(range(len(TANS)))
Read = Solution | str  # or why it is left out


def read_solutions(sources: Sequence[PathLike], reporter: Reporter) -> list[Solution]:
    """Unfinished and overlapping ones are left out, and counted in a note."""
    solutions: list[Solution] = []
    for source in map(Path, sources):
        read = list(_read(source))
        kept = [each for each in read if isinstance(each, Solution)]
        counts = Counter(each for each in read if isinstance(each, str))
        left_out = "".join(f", {count} {reason}" for reason, count in sorted(counts.items()))
        if not kept:
            raise SightloreError(f"{source} has no solved tangram{left_out}.")
        reporter.note(f"{source}: {len(kept)} solutions kept{left_out}.")
        solutions += kept
    return solutions


def own_figures() -> list[Solution]:
    return [
        Solution(layout_of([np.array(tan) * (1.0, -1.0) for tan in figure]), _IN_ORDER, name)
        for name, figure in FIGURES.items()
    ]


def _read(source: Path) -> Iterable[Read]:
    if not source.exists():
        raise SightloreError(f"{source} does not exist. Name {SOURCES}.")
    files, packed = [source], archives.is_shard_name(source.name) and source.is_file()
    if packed or source.is_dir():
        names = archives.contents(source).places if packed else []
        listed = [source / name for name in names] if packed else source.rglob("*")
        shown = (f for f in listed if not any(map(is_hidden, f.relative_to(source).parts)))
        files = sorted(shown, key=natural_key)
    elif source.suffix.lower() == ".csv":
        return _paper(source)

    def ending(*names: str) -> list[Path]:
        return [file for name in names for file in files if file.name.lower().endswith(name)]

    if tables := ending(PAPER_SOLUTIONS):
        return (each for table in tables for each in _paper(table))
    if drawings := ending(".svg"):
        return _kilogram(drawings, _kilogram_names(ending("full.json", "dense.json")))
    if stored := ending(".json"):
        return map(_recorded, [f for f in stored if source / "recordings" in f.parents] or stored)
    if images := [file for file in files if is_image_name(file.name)]:
        return map(_solved, images)
    raise SightloreError(f"{source} holds no tangram. Name {SOURCES}.")


def _text(path: Path) -> str:
    return decode_text(archives.read_bytes(path))


def _solved(image: Path) -> Read:
    from sightlore.shapes.tangram.solving import solve

    try:
        found = solve(image)
    except UnreadableImage:
        return "unreadable"
    return Solution(found.recording.snapshots[-1], LARGEST_FIRST) if found.solved else "unsolvable"


def _recorded(path: Path) -> Read:
    recording = read_recording(path)
    return recording.solution() if recording.solved else "unfinished"


def _paper(path: Path) -> Iterator[Read]:
    puzzles = path.with_name(PAPER_PUZZLES)
    rows = csv.DictReader(io.StringIO(_text(puzzles) if archives.is_present(puzzles) else ""))
    names = {row.get("Tangram URL"): row.get("Name") for row in rows}
    reader = csv.DictReader(io.StringIO(_text(path)))
    try:
        for row in reader:
            yield _paper_solution(row["Solution"], names.get(row["Tangram URL"]))
    except (KeyError, csv.Error):
        raise SightloreError(
            f"{path} is not a table with Solution and Tangram URL columns."
        ) from None


def _paper_solution(text: str, name: str | None) -> Read:
    try:
        stored, layout = json.loads(text), np.full_like(TANS, np.nan)
        for piece in stored["SevenShapeInfo"]:
            tan, place, turns = (
                piece["shapeId"] - 1,
                piece["shapePositionIds"],
                piece["shapeRotationId"],
            )
            flipped = tan == PARALLELOGRAM and turns < 0
            layout[tan] = posed(tan, BOARD / 2 + place["x"], BOARD / 2 - place["y"], turns, flipped)
        order = tuple(dict.fromkeys(number - 1 for number in stored["MoveShapeSequence"]))
    except (LookupError, TypeError, ValueError, OverflowError):
        return "malformed"
    if not np.isfinite(layout).all():
        return "malformed"
    if set(order) != set(_IN_ORDER):
        return "unfinished"
    if overlapping(layout, OVERLAP).any():
        return "overlapping"
    return Solution(centred(layout), order, (name or "").strip() or None)


def _kilogram(drawings: Sequence[Path], names: dict[str, str]) -> Iterator[Read]:
    for drawing in drawings:
        try:
            polygons = ElementTree.fromstring(archives.read_bytes(drawing)).findall(".//{*}polygon")
            layout = layout_of([_svg_corners(polygon) for polygon in polygons])
        except (ElementTree.ParseError, KeyError, ValueError):
            yield "malformed"
            continue
        # KiloGram has no moves, so the large tans go first.
        solution = Solution(layout, LARGEST_FIRST, names.get(drawing.stem))
        yield "overlapping" if overlapping(layout, OVERLAP).any() else solution


def _svg_corners(polygon: ElementTree.Element) -> Floats:
    def pairs(text: str) -> Floats:
        return np.array(re.split(r"[\s,]+", text.strip()), float).reshape(-1, 2)

    transform = polygon.get("transform", "matrix(1 0 0 1 0 0)")
    *linear, shift = pairs(transform.removeprefix("matrix(").removesuffix(")"))
    return np.asarray(pairs(polygon.attrib["points"]) @ linear + shift)


def _kilogram_names(files: Sequence[Path]) -> dict[str, str]:
    """Each figure's most given name, from either of the schemas that KiloGram has had."""
    names = {}
    for path in files:
        try:
            for figure, entry in archives.read_json(path, MAX_ANNOTATION_BYTES).items():
                if isinstance(entry, list):
                    given = [each["whole"] for each in entry]
                else:
                    given = [each["whole"]["wholeAnnotation"] for each in entry["annotations"]]
                names[figure] = Counter(name.strip().lower() for name in given).most_common(1)[0][0]
        except (AttributeError, LookupError, TypeError):
            raise SightloreError(f"{path} does not hold KiloGram's annotations.") from None
    return names
