import errno
import multiprocessing
import os
import sqlite3
from pathlib import Path

import pytest
import writers
from hypothesis import given
from hypothesis import strategies as st

import sightlore
from sightlore.common import staging
from sightlore.common.files import decode_text, write_folder, write_whole


@given(st.text("ab é€“—,\n", max_size=12), st.sampled_from(["\n", "\r\n", "\r"]))
def test_text_is_the_same_however_it_was_saved(text, end):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert decode_text(f"a{text} .".replace("\n", end).encode(encoding)) == f"a{text} ."


def test_a_killed_runs_part_goes_and_a_running_ones_stays(tmp_path):
    processes = multiprocessing.get_context("spawn")
    begun = processes.Event()
    process = processes.Process(target=writers.stall_in_export, args=(begun, tmp_path / "first"))
    process.start()
    try:
        assert begun.wait(120)
        write_folder(tmp_path / "second", [("a", b"a")])
        assert len(list(tmp_path.glob(".*"))) == 1
    finally:
        process.kill()
        process.join()
    write_whole({tmp_path / "third": b"a"})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["second", "third"]


def full_below(folder, monkeypatch):
    real = Path.open

    def open_(path, mode="r", *rest, **options):
        if "w" in mode and path.is_relative_to(folder):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", open_)


def test_a_full_disk_names_the_file(run, model, tmp_path, monkeypatch):
    full_below(tmp_path, monkeypatch)
    status, _, err = run("export", model.path, "--format", "yolo", "--out", tmp_path / "set")
    assert (status, f"No space left on device: {tmp_path / 'set'}" in err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_detect_needs_no_room_in_the_cache(run, model, photos, cache, monkeypatch):
    sightlore.clear_cache()
    full_below(cache, monkeypatch)
    status, out, _ = run("detect", model.path, photos / "IMG_0001.png", "--no-cache")
    assert (status, "dog" in out.splitlines()[1]) == (0, True)
    assert "SIGHTLORE_CACHE" in run("detect", model.path, photos / "IMG_0001.png")[2]


def test_a_file_that_windows_has_open_is_waited_for(tmp_path, monkeypatch):
    in_use, replace = PermissionError(errno.EACCES, "Access is denied"), Path.replace
    in_use.winerror, refusals = 5, [in_use] * 2

    def refusing(part, path):
        if refusals:
            raise refusals.pop()
        return replace(part, path)

    monkeypatch.setattr(Path, "replace", refusing)
    write_whole({tmp_path / "a": b"new"})
    refusals.append(in_use)
    monkeypatch.setattr(staging, "BUSY_SECONDS", -1)
    with pytest.raises(PermissionError, match="/a'"):
        write_whole({tmp_path / "a": b"newer"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_an_index_opens_by_its_path_as_one_on_a_share_must(encoder, photos, tmp_path, monkeypatch):
    """A share's URI has a host, which SQLite refuses."""
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://server{path}")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect((tmp_path / "a").as_uri(), uri=True)
    assert sightlore.index(photos, out=tmp_path / "what? 100%").photos == 150
