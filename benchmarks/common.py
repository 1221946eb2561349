"""What the benchmarks share: altered copies of a collection, and timed commands."""

import argparse
import csv
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable
from contextlib import contextmanager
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


def seconds(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def timed_command(*arguments: object, cache: Path | None = None) -> tuple[float, float]:
    """Run `sightlore`; returns its seconds and its peak memory in GB."""
    environment = os.environ | ({"SIGHTLORE_CACHE": str(cache)} if cache else {})
    command = [sys.executable, "-m", "sightlore", *map(str, arguments)]
    output = subprocess.check_output([sys.executable, "-c", _TIMER, *command], env=environment)
    seconds, memory = map(float, output.split())
    return seconds, memory * (1 if sys.platform == "darwin" else 1024) / 1e9


@contextmanager
def served(workspace, *folders):
    """Gives a function that makes a request and returns its JSON."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = [
        "serve",
        "--workspace",
        workspace,
        "--port",
        port,
        *(["--folder", *folders] * bool(folders)),
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "sightlore", *map(str, arguments)], stderr=subprocess.DEVNULL
    )

    def request(path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request(
            "POST" if body else "GET", f"/api/{path}", content, {"Content-Type": kind}
        )
        answer = connection.getresponse()
        assert answer.status < 300, answer.read()
        return json.load(answer)

    request.pid = server.pid
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield request
    finally:
        server.terminate()
        server.wait()
