"""Folders, names and annotations as people have them, through whole commands."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from blocks import make_folder, paint
from PIL import Image
from places import SUPPORT

import sightlore
from sightlore.concepts.datasets.ground_truth import TrueBox
from sightlore.concepts.datasets.reading import read_ground_truth

NOT_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WITH_BLOCKS = """
import sys, blocks, sightlore, sightlore.cli
blocks.use_blocks()
"""


def python(code, *arguments, folder):
    environment = os.environ | NOT_UTF8 | {"PYTHONPATH": os.pathsep.join([str(SUPPORT), *sys.path])}
    command = [sys.executable, "-c", WITH_BLOCKS + code, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, cwd=folder)


@pytest.fixture
def accented(tmp_path):
    names = {"dog": "café", "cat": "AC/DC"}
    folder = make_folder(tmp_path / "photos", caption=lambda n, kind, _: names.get(kind, kind))
    (folder / "é").mkdir()
    (folder / "IMG_0001.png").rename(folder / "é/猫 1.PNG")
    table = (folder / "metadata.csv").read_text("utf-8")
    (folder / "metadata.csv").write_text(table.replace("IMG_0001.png", "é\\猫 1.PNG"), "utf-8")
    return folder


def check_exports(folder):
    coco = json.loads((folder / "coco/annotations/instances_train.json").read_bytes())
    assert coco["categories"] == [{"id": 1, "name": "café"}, {"id": 2, "name": "AC/DC"}]
    assert yaml.safe_load((folder / "yolo/data.yaml").read_bytes())["names"] == ["café", "AC/DC"]
    lines = [file.read_text() for file in folder.glob("yolo/labels/*/*.txt")]
    assert {line.split()[0] for line in lines if line} == {"0", "1"}
    assert {b.label for bs in read_ground_truth(folder / "voc").values() for b in bs} == {
        "café",
        "AC/DC",
    }
    with (folder / "voc/credits.csv").open(encoding="utf-8-sig") as file:
        assert "é/猫 1.PNG" in [row["name"] for row in csv.DictReader(file)]


def test_names_survive_the_command_under_another_locale(accented, tmp_path):
    def command(*arguments):
        return python("sys.exit(sightlore.cli.main())", *arguments, folder=tmp_path)

    command("learn", "café", "AC/DC", "--from", accented)
    found = json.loads(command("detect", "café-AC-DC", "photos/é", "--json", "--draw", "drawn"))
    assert (found["file"], found["detections"][0]["concept"]) == ("photos/é/猫 1.PNG", "café")
    assert (tmp_path / "drawn/猫 1-boxes.jpg").is_file()
    for layout in ("coco", "voc", "yolo"):
        command("export", "café-AC-DC", "--format", layout, "--out", layout)
    check_exports(tmp_path)


def test_names_survive_python_under_another_locale(accented, tmp_path):
    code = """
assert sys.getfilesystemencoding() == "ascii"
sightlore.index("photos", out="index")
model = sightlore.learn(["caf\\xe9", "AC/DC"], source="index")
for layout in ("coco", "voc", "yolo"):
    sightlore.export(model.path, layout, layout)
"""
    python(code, folder=tmp_path)
    assert (tmp_path / "café-AC-DC").is_dir()
    check_exports(tmp_path)


def test_broken_files_are_named_and_system_files_passed_over(run, encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    broken = {
        "cut.png": (folder / "IMG_0001.png").read_bytes()[:150],
        "page.jpg": b"<html>",
        "empty.jpg": b"",
    }
    for name, content in (
        broken | dict.fromkeys([".DS_Store", "._a.jpg", "Thumbs.db"], b"x")
    ).items():
        (folder / name).write_bytes(content)
    for command in (
        ["index", folder, "--out", tmp_path / "index"],
        ["learn", "dog", "--from", folder, "--out", tmp_path / "model"],
        ["detect", tmp_path / "model", folder],
    ):
        status, _, err = run(*command)
        skipped = [line.split(",")[0] for line in err.splitlines() if line.startswith("Skipped")]
        assert (status, sorted(Path(s.split()[-1]).name for s in skipped)) == (0, sorted(broken))


def test_misleading_text_is_only_noise(encoder, tmp_path):
    def caption(number, kind, style):
        misleading = {"car": "A hot dog stand.", "cow": "Cattle; no dog here."}
        return misleading.get(kind, kind) if number % 16 < 8 else kind

    folder = make_folder(tmp_path / "photos", 200, caption)
    model = sightlore.learn(["dog", "cat"], source=folder, out=tmp_path / "model")
    for kind in ("dog", "cat", "cow", "car"):
        photo, _ = paint(np.random.default_rng(7), [(kind, "white")])
        assert [d.concept for d in model.detect(photo)] == [kind] * (kind in ("dog", "cat"))


def test_a_photo_edited_in_place_is_looked_at_again(model, tmp_path):
    file = tmp_path / "a.bmp"
    paint(np.random.default_rng(1), [("dog", "black")])[0].save(file)
    assert model.detect(file)
    before = file.stat()
    paint(np.random.default_rng(1), [("car", "black")])[0].save(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not model.detect(file)


def test_voc_with_decimals_an_unusable_size_and_no_objects(tmp_path):
    box = "<bndbox><xmin>2.5</xmin><ymin> 3 </ymin><xmax>9.25</xmax><ymax>8</ymax></bndbox>"
    dog = f"<object><name>dog</name><part><name>head</name></part>{box}</object>"
    for stem, content in {"a": f"<size><width>0</width><height/></size>{dog}", "b": ""}.items():
        (tmp_path / f"{stem}.xml").write_text(f"<annotation>{content}</annotation>", "utf-8-sig")
        Image.new("RGB", (20, 10)).save(tmp_path / f"{stem}.JPG")
    assert read_ground_truth(tmp_path) == {
        tmp_path / "a.JPG": [TrueBox("dog", (1.5, 2, 9.25, 8), False)],
        tmp_path / "b.JPG": [],
    }


def test_coco_with_gaps_and_crowds(tmp_path):
    Image.new("RGB", (20, 10)).save(tmp_path / "a.jpg")
    annotations = [
        {"image_id": 9, "category_id": 90, "bbox": [1, 2, 3, 4]},
        {"image_id": 9, "category_id": 3, "bbox": [0, 0, 9, 9], "iscrowd": 1},
    ]
    coco = {
        "images": [{"id": 9, "file_name": "a.jpg"}],
        "categories": [{"id": 90, "name": "dog"}, {"id": 3, "name": "cat"}],
        "annotations": annotations,
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco), "utf-8-sig")
    (boxes,) = read_ground_truth(tmp_path / "coco.json").values()
    assert boxes == [TrueBox("dog", (1, 2, 4, 6), False), TrueBox("cat", (0, 0, 9, 9), True, True)]
