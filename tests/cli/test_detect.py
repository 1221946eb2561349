import csv
import io
import json
import signal
from itertools import count

import numpy as np
import pytest
from clips import as_camera, record, scene, serving, traffic
from notes import Notes
from PIL import Image

import sightlore
from sightlore.cli import detect
from sightlore.media.video import read_frames


@pytest.fixture
def pets(encoder, photos, tmp_path):
    return sightlore.learn(["dog", "cat"], source=photos, out=tmp_path / "pets").path


def table(out):
    assert out.startswith("\ufeff")
    return list(csv.reader(io.StringIO(out[1:])))


def test_a_clips_objects_are_counted_exactly_and_drawn(run, pets, tmp_path):
    clip, drawn = traffic(tmp_path / "road.avi"), tmp_path / "drawn"
    _, out, _ = run("detect", pets, clip, "--track", "--json", "--draw", drawn)
    rows = list(map(json.loads, out.splitlines()))
    assert (len(rows), rows[-1]["counts"]) == (50, {"dog": 3, "cat": 2})
    lanes = {
        (d["track"], d["concept"], d["box"][1] // 50) for r in rows[:30] for d in r["detections"]
    }
    assert len({lane for lane in lanes if lane[0]}) == 4

    frames = list(read_frames(drawn / "road-boxes.mp4", 0, notes := Notes()))
    assert (len(frames), frames[-1].seconds, notes.notes) == (50, 4.9, [])
    assert abs(np.asarray(frames[10].image, int) - scene(1))[8:13, 120:150].max() > 100

    assert run("detect", pets, clip, "--track")[1].endswith(f"in {clip}: dog 3, cat 2\n")
    assert table(run("detect", pets, clip, clip, "--track", "--csv", "counts")[1]) == [
        ["file", "frame", "seconds", "dog", "cat"],
        *[[str(clip), "98", "4.9", "3", "2"]] * 2,
    ]


def test_a_drawn_video_replaces_only_an_earlier_one(run, model, tmp_path):
    clip, drawn = record(tmp_path / "a.avi", [scene(0)] * 4), tmp_path / "drawn"
    drawn.mkdir()
    (drawn / "a-boxes.mp4").write_text("mine")
    for _ in range(2):
        assert run("detect", model.path, clip, "--draw", drawn)[0] == 0
    assert sorted(file.name for file in drawn.iterdir()) == ["a-boxes-2.mp4", "a-boxes.mp4"]
    assert (drawn / "a-boxes.mp4").read_text() == "mine"


def test_a_folder_of_frames_is_tracked_in_its_order(run, pets, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for k in range(50):
        Image.fromarray(scene(k / 10)).save(folder / f"{k}.png")
    assert run("detect", pets, folder, "--track")[1].endswith(f"in {folder}: dog 3, cat 2\n")


def test_tables_keep_names_as_text(run, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(scene(0)).save("=é,1.png")
    Image.fromarray(scene(9)).save("empty.png")
    header, *rows = table(run("detect", model.path, "=é,1.png", "empty.png", "--csv")[1])
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert sorted((r["file"], r["concept"], round(float(r["x1"]))) for r in rows) == [
        ("'=é,1.png", "dog", 30),
        ("'=é,1.png", "dog", 320),
    ]
    counts = table(run("detect", model.path, "=é,1.png", "empty.png", "--csv", "counts")[1])
    assert counts[1:] == [["'=é,1.png", "", "", "2"], ["empty.png", "", "", "0"]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
def test_a_stream_ends_with_its_count_and_its_video(run, model, tmp_path, monkeypatch, ending):
    def print_and_signal(found):
        print(found.file)
        if ending and found.seconds > 0.2:
            signal.raise_signal(ending)

    monkeypatch.setattr(detect, "_print_result", print_and_signal)
    usual, limit = signal.getsignal(signal.SIGINT), [] if ending else ["--duration", 0.3]
    with serving(lambda: as_camera((scene(9) for _ in count()), 200)) as host:
        address = f"http://me:secret@{host}/door?key=secret"
        status, out, err = run("detect", model.path, address, "--track", "--draw", tmp_path, *limit)
    assert (status, out.splitlines()[-1]) == (0, f"Distinct objects in http://{host}/door: none")
    (video,) = tmp_path.glob("*-door-boxes.mp4")
    assert list(read_frames(video, 0, Notes())) and "secret" not in out + err + video.name
    assert signal.getsignal(signal.SIGINT) == usual


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--csv", "--json"], "either --csv or --json"),
        (["--duration", "0"], "duration in seconds above 0"),
        (["--fps", "nan"], "a frame rate from 0"),
        (["rtsp://camera.test/1"], "a run of its own"),
    ],
)
def test_mistakes(run, model, photos, arguments, message):
    status, out, err = run("detect", model.path, photos / "IMG_0001.png", *arguments)
    assert (status, out, message in err) == (1, "", True)
