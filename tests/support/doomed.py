"""Runs for other processes, which the tests then kill or starve of disk."""

import os
import resource
import sys
import time
from importlib import import_module
from pathlib import Path

from blocks import use_blocks

from sightlore.cli import main
from sightlore.concepts.indexing import run as indexing
from sightlore.concepts.text.words import Term
from sightlore.nn import loop
from sightlore.web.jobs import ACTIVE, Queue
from sightlore.web.workspace import Workspace

# Loaded once, before the processes fork.
for module in (
    "matplotlib.figure",
    "sightlore.tangram",
    "sightlore.concepts.learn",
    "sightlore.concepts.revise",
):
    import_module(module)
Term.parse("dog")


def run(job, photos, folder, cache, started, largest_file=None):
    """Its result is `folder/models/dog`."""
    os.environ["SIGHTLORE_CACHE"] = str(cache)
    use_blocks()
    loop.CHECKPOINT_SECONDS, indexing.SAVE_EVERY = 0.05, 0.01
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    started.set()
    if job == "serve":
        return serve(photos, folder)
    arguments = {
        "learn": ["learn", "dog", "--from", photos],
        "index": ["index", photos],
        "pretrain": ["tangram", "pretrain", "--steps", 6, "--generated", 20],
    }[job]
    sys.exit(main([*map(str, arguments), "--out", str(folder / "models/dog")]))


def serve(photos, folder):
    queue = Queue(Workspace(folder, [photos], "owlvit"))
    (job,) = queue.all() or [queue.submit({"kind": "revise", "model": "dog", "exclude": ["white"]})]
    while job.state in ACTIVE:
        time.sleep(0.01)
    queue.close()
    sys.exit(job.state != "done")
