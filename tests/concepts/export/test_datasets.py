import csv
import shutil

import numpy as np
import pytest
import supervision
from blocks import make_folder, paint
from PIL import Image, ImageOps
from pycocotools.coco import COCO

import sightlore
from sightlore import SightloreError

READERS = {
    "coco": lambda out: supervision.DetectionDataset.from_coco(
        str(out / "train"), str(out / "annotations/instances_train.json")
    ),
    "voc": lambda out: supervision.DetectionDataset.from_pascal_voc(
        str(out / "JPEGImages"), str(out / "Annotations")
    ),
    "yolo": lambda out: supervision.DetectionDataset.from_yolo(
        str(out / "images/train"), str(out / "labels/train"), str(out / "data.yaml")
    ),
}


def credits(out):
    with (out / "credits.csv").open(encoding="utf-8-sig", newline="") as file:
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
    (name,) = (row["file"] for row in credits(out) if row["name"] == "猫 dog.png")
    ((pixels, found),) = ((p, d) for path, p, d in dataset if path.endswith(name))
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
    assert len(credits(out)) == model.concepts[0].photos
