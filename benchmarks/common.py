"""What the benchmarks share: altered copies of a collection, and timed commands."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

Rows = list[tuple[str, str]]
SCRATCH = tempfile.TemporaryDirectory(prefix="sightlore-benchmark-")
# A process of its own, since a child's peak of memory starts at its parent's.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("data", type=Path, help="the data folder; see docs/benchmarks.md")
    return result


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def unzipped(archive: Path) -> Path:
    zipfile.ZipFile(archive).extractall(folder := scratch())
    return next(folder.iterdir())


def read_rows(folder: Path) -> Rows:
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        return [(row["file_name"], row["text"]) for row in csv.DictReader(file)]


def linked(photos: Iterable[Path]) -> Path:
    folder = scratch()
    for photo in photos:
        (folder / photo.name).symlink_to(photo.resolve())
    return folder


def retold(folder: Path, rows: Rows) -> Path:
    """The same photos, under other text."""
    copy = linked(folder.glob("*.jpg"))
    with (copy / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file_name", "text"), *rows])
    return copy


def timed_command(*arguments: object, cache: Path | None = None) -> tuple[float, float]:
    """Run `sightlore`; returns its seconds and its peak memory in GB."""
    environment = os.environ | ({"SIGHTLORE_CACHE": str(cache)} if cache else {})
    command = [sys.executable, "-m", "sightlore", *map(str, arguments)]
    output = subprocess.check_output([sys.executable, "-c", _TIMER, *command], env=environment)
    seconds, memory = map(float, output.split())
    return seconds, memory * (1 if sys.platform == "darwin" else 1024) / 1e9
