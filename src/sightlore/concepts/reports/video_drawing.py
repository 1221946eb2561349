"""A video's frames with their boxes, as a video."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from PIL import Image, ImageDraw, ImageFont

from sightlore.concepts.records import PhotoDetections
from sightlore.concepts.reports.notebook import counts_text
from sightlore.media.drawing import SIGNATURE, DrawingFolder, draw
from sightlore.media.recording import recording
from sightlore.media.video import Frame


@contextmanager
def drawn_video(
    folder: DrawingFolder, stem: str, first: Frame
) -> Iterator[Callable[[PhotoDetections, Frame], None]]:
    """Gives a function that adds a frame to `STEM-boxes.mp4`."""
    path = folder.claim(stem[:60], ".mp4")
    with recording(path, first.image.size, first.rate, SIGNATURE) as record:

        def add(found: PhotoDetections, frame: Frame) -> None:
            picture = draw(frame.image, found.detections)
            if found.counts is not None:
                _write_counts(picture, found.counts)
            record(picture, frame.seconds)

        yield add


def _write_counts(picture: Image.Image, counts: Mapping[str, int]) -> None:
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(max(11, max(picture.size) // 40))
    text, corner = f" Counted: {counts_text(counts)} ", (0, picture.height)
    pen.rectangle(pen.textbbox(corner, text, font, anchor="ld"), fill="black")
    pen.text(corner, text, fill="white", font=font, anchor="ld")
