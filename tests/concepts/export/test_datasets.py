import csv
import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import supervision
import yaml
from blocks import make_folder, paint
from hypothesis import given
from hypothesis import strategies as st
from notes import Notes
from PIL import Image, ImageOps
from pycocotools.coco import COCO

import sightlore
from sightlore import Example, SightloreError
from sightlore.concepts.datasets.items import file_names
from sightlore.concepts.records import Photo

# Datumaro holds OpenCV and Arrow to older versions, so it has an environment of its own.
DATUMARO = os.environ.get("SIGHTLORE_DATUMARO_PYTHON")
READ_WITH_DATUMARO = """
import json, sys, datumaro
for folder, format in zip(sys.argv[1::2], sys.argv[2::2]):
    dataset = datumaro.Dataset.import_from(folder, format)
    names = dataset.categories()[datumaro.AnnotationType.label]
    print(json.dumps({
        item.id: [item.media.data.shape, [[names[a.label].name, *map(float, a.points)]
        for a in item.annotations if a.type == datumaro.AnnotationType.bbox]] for item in dataset
    }))
"""

READERS = {
    "coco": lambda out: supervision.DetectionDataset.from_coco(
        str(out / "images/train"), str(out / "annotations/instances_train.json")
    ),
    "voc": lambda out: supervision.DetectionDataset.from_pascal_voc(
        str(out / "JPEGImages"), str(out / "Annotations")
    ),
    "yolo": lambda out: supervision.DetectionDataset.from_yolo(
        str(out / "images/train"), str(out / "labels/train"), str(out / "data.yaml")
    ),
}


def credits(out, table="credits.csv"):
    with (out / table).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("layout", READERS)
@pytest.mark.parametrize("variants", ["attributes", "classes"])
def test_other_tools_read_every_box(encoder, photos, tmp_path, layout, variants):
    """One photo has a cat that its text leaves out, and is stored on its side."""
    folder = shutil.copytree(photos, tmp_path / "photos")
    photo, boxes = paint(np.random.default_rng(1), [("dog", "black"), ("cat", "white")])
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(folder / "猫 dog.png", exif=exif)
    model = sightlore.learn(["dog", "cat"], source=folder, out=tmp_path / "model")
    out = sightlore.export(model.path, layout, tmp_path / "out", variants=variants, val_share=0)

    dataset = READERS[layout](out)
    assert len(dataset) == 151
    ((pixels, found),) = ((p, d) for path, p, d in dataset if path.endswith("猫 dog.png"))
    read = {dataset.classes[k]: box for k, box in zip(found.class_id, found.xyxy, strict=True)}
    assert pixels.shape == (72, 96, 3)
    assert len(read) == 2
    for kind, box in zip(["dog", "cat"], boxes, strict=True):
        (label,) = (label for label in read if label.endswith(kind))
        assert read[label] == pytest.approx(box, abs=1.5)
    assert ("black dog" in read) is (variants == "classes")


def test_credits_and_licences_reach_coco(encoder, stand_in, unhurried, photos, tmp_path):
    server = stand_in(photos, author="=1+1")
    model = sightlore.learn("dog", out=tmp_path / "model")
    out = sightlore.export(model.path, "coco", tmp_path / "out", licenses=["by"])
    train, val = (COCO(out / f"annotations/instances_{split}.json") for split in ("train", "val"))
    assert len(val.imgs) == round(0.2 * len(credits(out)))
    assert train.getCatIds() == [1]
    assert [licence["name"] for licence in train.dataset["licenses"]] == ["CC BY 4.0"]
    assert all(image["link"].startswith(server.url) for image in train.imgs.values())
    assert {a["attributes"]["variant"] for a in train.anns.values()} >= {"black dog", "white dog"}
    assert {row["author"] for row in credits(out)} == {"'=1+1"}


def test_mirror_images_stay_on_one_side_of_the_split(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", 60, caption=None)
    for file in list(folder.iterdir()):
        ImageOps.mirror(Image.open(file)).save(folder / f"m{file.name}")
    model = sightlore.learn("dog", source=folder, out=tmp_path / "model")
    out = sightlore.export(model.path, "yolo", tmp_path / "out", val_share=0.5)
    sides = {(row["name"].removeprefix("m"), row["split"]) for row in credits(out)}
    assert len(sides) == len({name for name, _ in sides}) == len(credits(out)) / 2
    assert {split for _, split in sides} == {"train", "val"}


def test_nothing_is_overwritten_and_moved_photos_can_be_named(encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    model = sightlore.learn("dog", source=folder, out=tmp_path / "model")
    with pytest.raises(SightloreError, match="left alone"):
        sightlore.export(model.path, "voc", folder)
    folder.rename(tmp_path / "moved")
    with pytest.raises(SightloreError, match="--photos"):
        sightlore.export(model.path, "voc", tmp_path / "out")
    out = sightlore.export(model.path, "voc", tmp_path / "out", photos=tmp_path / "moved")
    assert len(credits(out)) == 150


def test_a_folder_is_exported_whole_and_what_is_left_out_is_named(encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    (folder / "more").mkdir()
    shutil.copy(folder / "IMG_0001.png", folder / "more")
    Image.open(folder / "IMG_0003.png").rotate(180).save(folder / "-scan.tiff")
    (folder / "broken.jpg").write_bytes(b"<html>")
    drawn = Example(folder / "IMG_0005.png", (1, 2, 30, 40))
    model = sightlore.learn("dog", source=folder, out=tmp_path / "model")
    sightlore.revise(model.path, exclude_photos="IMG_0007.png", examples=[drawn], quick=True)
    out = sightlore.export(
        model.path, "yolo", tmp_path / "out", val_share=0, reporter=(notes := Notes())
    )

    own = {file.name for file in photos.glob("*.png")} - {"IMG_0007.png"}
    exported = {file.name for file in (out / "images/train").iterdir()}
    assert exported == own | {"more_IMG_0001.png", "-scan.tiff"}
    assert (out / "images/train/IMG_0002.png").read_bytes() == (
        photos / "IMG_0002.png"
    ).read_bytes()
    assert (out / "labels/train/IMG_0002.txt").read_text() == ""
    assert yaml.safe_load((out / "data.yaml").read_bytes())["val"] == "images/train"

    rows = credits(out, "report.csv")
    left_out = {row["name"]: row["reason"] for row in rows if row["status"] == "photo left out"}
    assert left_out == {"IMG_0007.png": "excluded", "broken.jpg": "unreadable: it is not an image"}
    (person,) = (row for row in rows if row["source"] == "person")
    assert [person[key] for key in ("name", "score", "x1")] == ["IMG_0005.png", "1.0", "30.0"]
    lines = sum(len(file.read_text().splitlines()) for file in out.glob("labels/*/*"))
    assert lines == sum(row["status"] == "box" for row in rows)
    assert "Photos left out: 1 removed, 1 unreadable. report.csv names each." in notes.notes


def test_sure_photos_are_a_choice_and_each_concept_has_a_threshold(encoder, photos, tmp_path):
    model = sightlore.learn(["dog", "cat"], source=photos, out=tmp_path / "model")
    sure = sightlore.export(model.path, "voc", tmp_path / "sure", keep="sure")
    assert len(credits(sure)) == sum(concept.photos for concept in model.concepts) < 150
    assert len({row["name"] for row in credits(sure, "report.csv")}) == 150
    strict = sightlore.export(model.path, "voc", tmp_path / "strict", min_score={"cat": 1})
    kinds = {(row["concept"], row["status"]) for row in credits(strict, "report.csv")}
    assert kinds == {("dog", "box"), ("cat", "box left out"), ("", "background")}
    with pytest.raises(SightloreError, match="no concept 'cow'"):
        sightlore.export(model.path, "voc", tmp_path / "out", min_score={"cow": 0.5})


def test_a_folder_that_was_only_sampled_is_exported_whole(encoder, photos, tmp_path, monkeypatch):
    for module in ("training.selection", "export.labelling"):
        monkeypatch.setattr(f"sightlore.concepts.{module}.SHORTEST_LIST", 50)
    model = sightlore.learn("dog", source=photos, out=tmp_path / "model", max_photos=40)
    assert len(credits(sightlore.export(model.path, "voc", tmp_path / "out"))) == 150


@given(st.lists(st.from_regex(r"([aA]/)?[aA_2:#-]{1,3}\.(jpg|heic)", fullmatch=True), unique=True))
def test_names_never_clash_and_are_kept_where_they_can_be(names):
    chosen = list(file_names([Photo(Path(name), name, ()) for name in names]))
    assert len({Path(name).stem.casefold() for name in chosen}) == len(names)
    assert not any(set(name) & set("/:") or name.startswith("#") for name in chosen)
    plain = [Photo(Path(name), name, ()) for name in ("trip/Día 1.JPG", "b.heic", "c.gif")]
    assert list(file_names(plain)) == ["Día 1.JPG", "b.jpg", "c.png"]


@pytest.mark.skipif(not DATUMARO, reason="needs SIGHTLORE_DATUMARO_PYTHON, which .ci/run sets")
def test_datumaro_reads_every_photo_and_box(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", 60)
    (folder / "IMG_0001.png").rename(folder / "a dog.v2.png")
    model = sightlore.learn(["dog", "cat:"], source=folder, out=tmp_path / "model")
    arguments = [
        part
        for layout in READERS
        for share in (0, 0.2)
        for out in [tmp_path / f"{layout}{share}"]
        for part in (sightlore.export(model.path, layout, out, val_share=share), layout)
    ]
    printed = subprocess.check_output([DATUMARO, "-I", "-c", READ_WITH_DATUMARO, *arguments])
    wanted = {Path(each.file).stem: each.detections for each in model.detect_each([folder])}
    assert len(printed.splitlines()) == 6
    for read in map(json.loads, printed.splitlines()):
        assert read.keys() == wanted.keys()
        for name, (shape, boxes) in read.items():
            assert shape == [72, 96, 3]
            assert [box[0] for box in boxes] == [d.concept for d in wanted[name]]
            assert [box[1:] for box in boxes] == [pytest.approx(d.box, abs=1) for d in wanted[name]]


def test_label_studio_gets_tasks_in_percent_and_their_configuration(model, photos, tmp_path):
    out = sightlore.export(model.path, "label-studio", tmp_path / "out")
    tasks = {task["data"]["name"]: task for task in json.loads((out / "tasks.json").read_bytes())}
    files = (unquote(task["data"]["image"].partition("?d=")[2]) for task in tasks.values())
    assert [(out / file).is_file() for file in files] == [True] * 150
    (region,) = tasks["IMG_0003.png"]["predictions"][0]["result"]
    (found,), value = model.detect(photos / "IMG_0003.png"), region["value"]
    assert value["x"] * 0.96 == pytest.approx(found.box[0])
    assert (value["y"] + value["height"]) * 0.72 == pytest.approx(found.box[3])
    labels = ElementTree.parse(out / "label_config.xml").find("RectangleLabels")
    assert labels.attrib == {"name": region["from_name"], "toName": region["to_name"]}
    assert [label.get("value") for label in labels] == value["rectanglelabels"] == ["dog"]
