import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image


def test_learn_show_and_detect(run, encoder, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("learn", "dog", "--from", photos)[0] == 0
    (concept,) = json.loads(run("show", "dog", "--json")[1])["concepts"]
    assert {"name": "black dog", "phrases": ["black dog"], "photos": 32}.items() <= next(
        variant for variant in concept["variants"] if variant["name"] == "black dog"
    ).items()

    photo = json.loads(run("detect", "dog", photos / "IMG_0003.png", "--json")[1])
    assert (photo["width"], photo["height"]) == (96, 72)
    assert [(d["concept"], d["variant"]) for d in photo["detections"]] == [("dog", "black dog")]
    assert "nothing found" in run("detect", "dog", photos / "IMG_0002.png")[1]


def test_min_score_zero_gives_twenty_for_each_photo(run, model, photos):
    lines = run("detect", model.path, photos, "--json", "--min-score", 0)[1].splitlines()
    scores = [[d["score"] for d in json.loads(line)["detections"]] for line in lines]
    assert len(scores) == 150
    assert all(len(row) >= 20 and row == sorted(row, reverse=True) for row in scores)


def test_drawings_replace_nothing_but_drawings(run, model, photos, tmp_path):
    folder = tmp_path / "in"
    (folder / "sub").mkdir(parents=True)
    inputs = [shutil.copy(photos / "IMG_0001.png", folder / n) for n in ("a.png", "sub/a.png")]
    (folder / "a-boxes.jpg").write_text("mine")
    for _ in range(2):
        assert run("detect", model.path, *inputs, "--draw", folder)[0] == 0
    assert (folder / "a-boxes.jpg").read_text() == "mine"
    assert sorted(f.name for f in folder.glob("*-?.jpg")) == ["a-boxes-2.jpg", "a-boxes-3.jpg"]
    assert Image.open(folder / "a-boxes-2.jpg").size == (96, 72)


def test_an_unreadable_photo_is_skipped_but_alone_it_fails(run, model, photos, tmp_path):
    (bad := tmp_path / "bad.jpg").touch()
    status, out, err = run("detect", model.path, bad, photos / "IMG_0001.png", "--json")
    assert (status, len(out.splitlines())) == (0, 1)
    assert "bad.jpg, unreadable: the file is empty" in err
    assert run("detect", model.path, bad)[0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn dog --from nowhere", "nowhere does not exist"),
        ("show nowhere", "nowhere does not exist"),
        ("show .", "not a Sightlore model"),
        ("detect model nothing.jpg", "nothing.jpg does not exist"),
        ("detect model model/atlas.html --min-score 50", "from 0 to 1"),
        ("evaluate model model/atlas.html", "not COCO JSON"),
        ("demo --out model", "not a demo's"),
    ],
)
def test_failure_is_one_sentence(run, model, monkeypatch, arguments, message):
    monkeypatch.chdir(model.path.parent)
    status, out, err = run(*arguments.split())
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert message in err


def test_help_loads_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "sightlore", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "learn" in result.stdout
    assert "numpy" not in result.stderr
