"""A model's folder under several processes at once."""

import multiprocessing
import shutil

import pytest
import writers
from drawings import class_folders
from notes import Notes
from places import STORED

from sightlore import SightloreError, fewshot
from sightlore.common.locks import LOCK_FILE, lock_or_refuse, wait_for_lock

PROCESSES = multiprocessing.get_context("spawn")
PATIENCE = 300  # seconds; only a hang reaches it


@pytest.fixture
def start():
    started = []

    def call(function, *arguments):
        started.append(PROCESSES.Process(target=function, args=arguments))
        started[-1].start()
        return started[-1]

    yield call
    for process in started:
        process.kill()
        process.join()


def barrier(parties):
    return PROCESSES.Barrier(parties, timeout=PATIENCE)


def assert_succeed(processes):
    for process in processes:
        process.join(PATIENCE)
        assert process.exitcode == 0


def test_saves_at_once_leave_one_whole_model(start, tmp_path):
    folder, together = tmp_path / "model", barrier(3)
    assert_succeed([start(writers.save_repeatedly, together, folder, k, 30) for k in range(3)])
    assert writers.read(folder) in [{f"{k} 29"} for k in range(3)]
    kept = sorted(
        file.name.partition("-")[0] for file in folder.glob("*") if file.name != LOCK_FILE
    )
    assert kept == ["left", "model.json", "right"]


def test_a_reader_never_sees_damage_during_saves(start, tmp_path):
    writers.save(tmp_path, "first")
    together = barrier(3)
    savers = [start(writers.save_repeatedly, together, tmp_path, k, 100) for k in range(2)]
    seen = [writers.read(tmp_path)]
    together.wait()
    while any(saver.is_alive() for saver in savers):
        seen.append(writers.read(tmp_path))
    assert_succeed(savers)
    assert {len(marks) for marks in seen} == {1}


def test_a_reader_whose_parts_are_replaced_starts_again(tmp_path):
    writers.save(tmp_path, "old")
    marks = ["newer", "new"]
    assert writers.read(tmp_path, lambda: marks and writers.save(tmp_path, marks.pop())) == {
        "newer"
    }


def test_edits_at_once_all_count(start, tmp_path):
    writers.save(tmp_path, 0)
    together = barrier(3)
    assert_succeed([start(writers.count_up, together, tmp_path, 20) for _ in range(3)])
    assert writers.read(tmp_path) == {60}


def test_a_holder_keeps_others_out_until_it_is_killed(start, tmp_path):
    held = PROCESSES.Event()
    holder = start(writers.hold_lock, held, tmp_path)
    assert held.wait(PATIENCE)
    with pytest.raises(SightloreError, match="in use"), lock_or_refuse(tmp_path, "in use"):
        pass
    with pytest.raises(KeyboardInterrupt), wait_for_lock(tmp_path, waiting := Notes(stop_at=1)):
        pass
    assert waiting.notes == [f"Waiting for another run that is writing {tmp_path}."]

    holder.kill()
    holder.join()
    with wait_for_lock(tmp_path, unhindered := Notes(stop_at=1)):
        writers.save(tmp_path, "after")
    assert (unhindered.notes, writers.read(tmp_path)) == ([], {"after"})


def test_two_additions_to_a_recogniser_at_once_both_count(start, tmp_path):
    model, together = shutil.copytree(STORED / "fewshot-1", tmp_path / "model"), barrier(2)
    folders = [class_folders(tmp_path / name, [name]) for name in ("ladder", "wave")]
    assert_succeed([start(writers.add_examples, together, model, folder) for folder in folders])
    assert fewshot.load(model).classes == ["cross", "hook", "ladder", "wave", "zed"]
