"""The `detect` command."""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import sightlore
from sightlore.cli.commands import Commands, add_model, add_number, command, say
from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.spreadsheets import csv_lines
from sightlore.concepts.json_views import detections_view

if TYPE_CHECKING:
    from sightlore.concepts.results import Result


def add_detect(commands: Commands) -> None:
    parser = command(commands, detect, "find a model's concepts in photos, videos and live video")
    add_model(parser)
    add = parser.add_argument
    sources = "a photo or video, a folder or zip, a camera such as camera:0, or a stream's address"
    add("images", nargs="+", metavar="IMAGE", help=sources)
    add_number(parser, "--min-score", defaults.MIN_SCORE, "the least score of a box, from 0 to 1")
    add("--track", action="store_true", help="give objects ids, and count each once")
    rates = f"{defaults.FRAMES_A_SECOND:g}, or {defaults.TRACKED_FRAMES_A_SECOND:g} with --track"
    summary = f"frames a second of video; 0 for all (default: {rates})"
    add("--fps", type=float, metavar="N", help=summary)
    add("--duration", type=float, metavar="N", help="stop after this many seconds of each video")
    summary = "print a table for a spreadsheet, by default of boxes"
    add("--csv", nargs="?", const="boxes", choices=("boxes", "counts"), help=summary)
    add("--draw", type=Path, metavar="DIR", help="save each photo and video there, with its boxes")
    add("--no-cache", action="store_true", help="do not add these photos' regions to the cache")


def detect(options: Namespace) -> None:
    from sightlore.concepts.results import Results
    from sightlore.media.live import LiveSource

    if options.csv and options.json:
        raise SightloreError("Give either --csv or --json.")
    model = sightlore.load(options.model, encoder=options.encoder)
    found = model.detect_each(
        options.images,
        min_score=options.min_score,
        fps=options.fps,
        cache=not options.no_cache,
        track=options.track,
        duration=options.duration,
    )
    failures: list[SightloreError] = []
    with closing(found), ExitStack() as held:
        results: Iterator[Result] = found
        if LiveSource.named_by(options.images[0]):
            results = held.enter_context(closing(_until_stopped(results, failures)))
        results = held.enter_context(closing(_drawn(results, options.draw)))
        if options.csv:
            for line in csv_lines(Results(results, found.concepts).rows(options.csv)):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        elif options.json:
            for each in results:
                print(json.dumps(detections_view(each)))
        else:
            _print_lines(results)
    if failures:
        raise failures[0]


def _until_stopped(
    results: Iterator["Result"], failures: list[SightloreError]
) -> Generator["Result"]:
    """Ctrl-C is how a live source ends, so it loses no counts. Nor does a source that fails."""
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    stopped = started = False

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        nonlocal stopped
        stopped = True
        restore()  # so that a second one acts at once

    try:
        for each in results:
            if not started:
                started = True
                for number in usual:
                    signal.signal(number, stop)
            yield each
            if stopped:
                return
    except SightloreError as error:
        failures.append(error)
    finally:
        restore()


def _drawn(results: Iterator["Result"], place: Path | None) -> Generator["Result"]:
    if not place:
        yield from results
        return
    from sightlore.concepts.reports.video_drawing import drawn_video
    from sightlore.media.drawing import DrawingFolder

    folder = DrawingFolder(place)
    for clip, own in groupby(results, lambda each: each.clip):
        with ExitStack() as held:
            add = None
            for each in own:
                if clip and each.frame:
                    add = add or held.enter_context(drawn_video(folder, clip.stem, each.frame))
                    add(each, each.frame)
                else:
                    folder.add(Path(str(each.file)), each.detections)
                yield each


def _print_lines(results: Iterator["Result"]) -> None:
    from sightlore.concepts.reports.notebook import counts_text

    for clip, own in groupby(results, lambda each: each.clip):
        for found in own:
            _print_result(found)
        if clip and found.counts is not None:
            say(f"Distinct objects in {clip.name}: {counts_text(found.counts)}")


def _print_result(found: "Result") -> None:
    moment = f" at {found.frame.seconds:.2f} s" if found.frame else ""
    say(f"{found.file}{moment}{'' if found.detections else ': nothing found'}")
    for d in found.detections:
        also = [label.name for label in d.labels[1:]] + ([d.period] if d.period else [])
        also += ["drawn by a person"] * (d.source == "person")
        name = f"#{d.track} {d.variant}" if d.track else d.variant
        say(f"  {d.score:.2f}  {name}  {_corners(d.box)}  {', '.join(also)}".rstrip())
        for part in d.parts:
            say(f"        {part.score:.2f}  {part.name}  {_corners(part.box)}")


def _corners(box: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:.0f}' for value in box)}]"
