"""Killed runs, full disks, shared caches and a hub that is down."""

import json
import multiprocessing
import os
import random
import shutil
import socket
import subprocess
import sys
import time

import doomed
import pytest
from blocks import make_folder
from places import SUPPORT

import sightlore
from sightlore.common.model_folder import read_part
from sightlore.concepts.features.index import Index

MOMENTS = 20
JOBS = ("learn", "index", "pretrain", "serve")
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["doomed"])


@pytest.fixture(autouse=True)
def helpers_on_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return make_folder(tmp_path_factory.mktemp("few"), 60)


@pytest.fixture
def earlier(job, encoder, few, tmp_path):
    """A folder that holds an older result in the place where the job writes."""
    out = tmp_path / "earlier/models/dog"
    if job == "pretrain":
        sightlore.tangram.pretrain(out=out, steps=1, generated=5)
    elif job != "index":
        sightlore.learn("dog", source=few, out=out, max_variants=1)
    out.parent.mkdir(parents=True, exist_ok=True)
    return out.parents[1]


def start(job, photos, folder, cache=None, **limits):
    started = PROCESSES.Event()
    arguments = job, photos, folder, cache or folder / "cache", started
    process = PROCESSES.Process(target=doomed.run, args=arguments, kwargs=limits)
    process.start()
    assert started.wait(120)
    return process


def status_of(process):
    process.join()
    return process.exitcode


def result(job, folder):
    out = folder / "models/dog"
    if job == "index":
        index = Index(out)
        return [(photo, index.get(photo.path)) for photo in index.photos(None)[0]]
    if job == "pretrain":
        return (out / "weights.safetensors").read_bytes()
    manifest = json.loads((out / "model.json").read_bytes())
    parts = [name for name in manifest.values() if str(name).endswith((".json", ".safetensors"))]
    return manifest, [read_part(out, name) for name in parts]


@pytest.mark.parametrize("job", JOBS)
def test_a_run_killed_at_any_moment_loses_nothing_and_resumes(job, earlier, few, tmp_path):
    unbroken = start(job, few, shutil.copytree(earlier, tmp_path / "unbroken"))
    began = time.monotonic()
    assert status_of(unbroken) == 0
    seconds, wanted = time.monotonic() - began, result(job, tmp_path / "unbroken")
    rng, killed = random.Random(0), 0
    for moment in range(MOMENTS):
        folder = shutil.copytree(earlier, tmp_path / str(moment))
        process = start(job, few, folder)
        time.sleep(seconds * (moment + rng.random()) / MOMENTS)
        process.kill()
        killed += status_of(process) != 0
        if job != "index":
            assert result(job, folder) in (result(job, earlier), wanted)
        assert status_of(start(job, few, folder)) == 0
        assert result(job, folder) == wanted
    assert killed


@pytest.mark.parametrize("job", JOBS[:3])
@pytest.mark.parametrize("room", [100, 30_000])
def test_a_full_disk_loses_nothing(job, room, earlier, few, tmp_path):
    folder, unbroken = (shutil.copytree(earlier, tmp_path / name) for name in ("full", "unbroken"))
    assert status_of(start(job, few, folder, largest_file=room)) == 1
    if job != "index":
        assert result(job, folder) == result(job, earlier)
    assert [status_of(start(job, few, each)) for each in (folder, unbroken)] == [0, 0]
    assert result(job, folder) == result(job, unbroken)


def test_runs_share_a_cache_and_mend_it(few, tmp_path, cache):
    folders = [tmp_path / name for name in "abc"]
    together = [start("learn", few, folder, cache) for folder in folders[:2]]
    assert list(map(status_of, together)) == [0, 0]
    for k, entry in enumerate(cache.glob("*/*/*")):
        entry.write_bytes(entry.read_bytes()[: k % 40])
    assert status_of(start("learn", few, folders[2], cache)) == 0
    assert result("learn", folders[0]) == result("learn", folders[1]) == result("learn", folders[2])


def test_the_cache_is_measured_and_cleared_but_other_files_stay(run, model, photos, cache):
    sightlore.index(photos)
    (cache / "downloads/2024").mkdir(parents=True)
    (mine := cache / "downloads/2024/thesis.pdf").write_text("mine")
    usage = json.loads(run("cache", "--json")[1])
    files = [file for file in cache.rglob("*") if file.is_file() and file != mine]
    assert (
        usage["bytes"] == sum(file.stat().st_size for file in files) > usage["sections"]["regions"]
    )
    assert json.loads(run("cache", "clear", "--json")[1])["bytes"] == 0
    assert sorted(cache.rglob("*")) == [mine.parents[1], mine.parent, mine]
    assert model.detect(photos / "IMG_0001.png")


def test_a_first_run_with_no_hub_says_what_it_needs(few, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        command = [sys.executable, "-m", "sightlore", "learn", "dog", "--from", few]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Cannot download google/owlvit-base-patch32" in done.stderr.splitlines()[-1]
