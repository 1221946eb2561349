"""What `detect` gives a program, and its conversions: to tables, supervision and notebooks."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL import Image

from sightlore.common.arguments import require_one_of
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, write_whole
from sightlore.common.spreadsheets import csv_lines
from sightlore.concepts.records import Detection, PhotoDetections
from sightlore.concepts.reports.notebook import SHOWN_PHOTOS, detections_html
from sightlore.media.drawing import draw

if TYPE_CHECKING:
    import pandas
    import supervision

TABLES = ("boxes", "counts")
BOX_COLUMNS = "file frame seconds track concept variant score x0 y0 x1 y1 source".split()
_TYPES = {"frame": "Int64", "track": "Int64"} | dict.fromkeys(
    ("seconds", "score", "x0", "y0", "x1", "y1"), "float64"
)


@dataclass(frozen=True, eq=False)
class Clip:
    """A video, or photos that are tracked as one."""

    name: str | None
    stem: str  # for files that are made of it


class Tabular(ABC):
    """Results that can be laid out as a table."""

    def to_pandas(self, table: str = "boxes") -> "pandas.DataFrame":
        """A row for each box. The table "counts" has a column for each concept, and a row for each
        photo and frame or, with tracking, for each video. It needs pandas."""
        header, *rows = self.rows(table)
        types = {name: _TYPES[name] for name in map(str, header) if name in _TYPES}
        return _optional("pandas").DataFrame(rows, columns=header).astype(types)

    def to_csv(self, path: PathLike, table: str = "boxes") -> None:
        """Save the table of `to_pandas` for a spreadsheet."""
        write_whole({Path(path): b"".join(csv_lines(self.rows(table)))})

    def rows(self, table: str) -> Iterator[Sequence[object]]:
        """The header comes first."""
        require_one_of("table", table, TABLES)
        return self._boxes() if table == "boxes" else self._counts()

    def _boxes(self) -> Iterator[Sequence[object]]:
        yield BOX_COLUMNS
        for d in self._detections():
            yield [
                d.file,
                d.frame,
                d.seconds,
                d.track,
                d.concept,
                d.variant,
                d.score,
                *d.box,
                d.source,
            ]

    def _counts(self) -> Iterator[Sequence[object]]:
        concepts, results = self._photos()
        titles = [f"{name} count" if name in BOX_COLUMNS else name for name in concepts]
        yield ["file", "frame", "seconds", *titles]
        for clip, own in groupby(results, lambda each: each.counts is not None and each.clip):
            for each in own:
                if not clip:
                    found = [d.concept for d in each.detections]
                    yield [each.file, each.number, each.seconds, *map(found.count, concepts)]
            if clip and each.counts:
                yield [clip.name, each.number, each.seconds, *each.counts.values()]

    def _detections(self) -> Iterable[Detection]:
        return (detection for each in self._photos()[1] for detection in each.detections)

    @abstractmethod
    def _photos(self) -> tuple[Sequence[str], Iterable["Result"]]:
        """The model's concepts, and the result of each photo."""


@dataclass(frozen=True, kw_only=True)
class Result(PhotoDetections, Tabular):
    """The `PhotoDetections` of one photo or frame. A notebook shows it with its boxes."""

    number: int | None = None
    """As each detection's `frame`."""
    seconds: float | None = None
    image: Path | bytes | Image.Image | None = field(repr=False, compare=False)
    concepts: tuple[str, ...] = field(repr=False, compare=False)
    clip: Clip | None = field(default=None, repr=False, compare=False)

    def at(self, number: int, seconds: float | None) -> Self:
        detections = [
            replace(each, file=self.file, frame=number, seconds=seconds) for each in self.detections
        ]
        return replace(self, detections=detections, number=number, seconds=seconds)

    def draw(self) -> Image.Image:
        """An upright copy of the photo, with its boxes."""
        assert self.image is not None  # only a `Detections` lets its photos go
        return draw(self.image, self.detections)

    def to_supervision(self) -> "supervision.Detections":
        """`class_id` is the concept's place in the model. With tracking, `tracker_id` is the id, or
        -1 if there is none yet. `data` has class_name, variant, file and frame."""
        return _to_supervision(self.detections, self.concepts, tracked=self.counts is not None)

    def _photos(self) -> tuple[Sequence[str], Iterable["Result"]]:
        return self.concepts, [self]

    def _repr_html_(self) -> str:
        shown = [(self.image, self.detections)] if self.image else []
        return detections_html(shown, list(self._boxes()), self.counts)


class Results(Iterator[Result], Tabular):
    """An iterator of `Result`. A table uses it up, and `close` lets go of a camera or a stream."""

    def __init__(self, results: Generator[Result], concepts: tuple[str, ...]) -> None:
        self._results, self.concepts = results, concepts

    def __next__(self) -> Result:
        return next(self._results)

    def close(self) -> None:
        self._results.close()

    def __repr__(self) -> str:
        return "<Results, made as they are asked for: loop over them, or call to_pandas()>"

    def _photos(self) -> tuple[Sequence[str], Iterable[Result]]:
        return self.concepts, self


class Detections(list[Detection], Tabular):
    """A list of `Detection`. A notebook shows it with its first few photos."""

    _concepts: tuple[str, ...] = ()
    _results: Sequence[Result] = ()

    @classmethod
    def of(cls, results: Results) -> Self:
        found, shown = cls(), 0
        kept: list[Result] = []
        for each in results:
            found.extend(each.detections)
            shows = shown < SHOWN_PHOTOS and bool(each.detections or not kept)
            kept.append(replace(each, frame=None, image=each.image if shows else None))
            shown += shows
        found._concepts, found._results = results.concepts, kept
        return found

    @property
    def counts(self) -> dict[str, int]:
        """Of each concept: the boxes or, with tracking, the distinct objects."""
        _, *rows = self._counts()
        columns = list(zip(*rows, strict=True))[3:]
        return {name: sum(own) for name, own in zip(self._concepts, columns, strict=True)}

    def to_supervision(self) -> "supervision.Detections":
        """As `Result.to_supervision`, with the boxes of all photos and frames together."""
        return _to_supervision(self, self._concepts, tracked=self._tracked)

    @property
    def _tracked(self) -> bool:
        return any(each.counts is not None for each in self._results)

    def _detections(self) -> Iterable[Detection]:
        return self

    def _photos(self) -> tuple[Sequence[str], Iterable[Result]]:
        return self._concepts, self._results

    def _repr_html_(self) -> str:
        shown = [(each.image, each.detections) for each in self._results if each.image]
        return detections_html(shown, list(self._boxes()), self.counts if self._tracked else None)


def _to_supervision(found: Sequence[Detection], concepts: Sequence[str], *, tracked: bool) -> Any:
    return _optional("supervision").Detections(
        xyxy=np.array([d.box for d in found], np.float32).reshape(-1, 4),
        confidence=np.array([d.score for d in found], np.float32),
        class_id=np.array([concepts.index(d.concept) for d in found], int),
        tracker_id=np.array([d.track or -1 for d in found], int) if tracked else None,
        data={
            "class_name": np.array([d.concept for d in found], str),
            "variant": np.array([d.variant for d in found], str),
            "file": np.array([d.file or "" for d in found], str),
            "frame": np.array([-1 if d.frame is None else d.frame for d in found], int),
        },
    )


def _optional(package: str) -> Any:
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise SightloreError(f"This needs {package}. Run: pip install {package}") from error
