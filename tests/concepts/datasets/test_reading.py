"""One small dataset, laid out as each tool writes it."""

import json

import pytest
from notes import Notes
from PIL import Image

from sightlore import SightloreError
from sightlore.concepts.datasets.reading import read_ground_truth

WANTED = {"a": [("dog", (10, 20, 50, 60)), ("no", (100, 0, 200, 50))], "b": []}
LINES = "0 0.15 0.4 0.2 0.4\n1 0.75 0.25 0.5 0.5\n"
PHOTO = None  # stands for a photo of 200 x 100


def coco(a="a.jpg", b="b.jpg", first_id=1, scale=1, **image):
    size = {"width": 200 * scale, "height": 100 * scale} | image
    boxes = [[10, 20, 40, 40], [100, 0, 100, 50]]
    return json.dumps(
        {
            "images": [{"id": k, "file_name": name} | size for k, name in enumerate([a, b])],
            "categories": [{"id": first_id + k, "name": n} for k, n in enumerate(["dog", "no"])],
            "annotations": [
                {
                    "image_id": 0,
                    "category_id": first_id + k,
                    "bbox": [scale * v for v in box],
                    "iscrowd": "0",
                }
                for k, box in enumerate(boxes)
            ],
        }
    )


def voc(name, boxes):
    objects = "".join(
        f"<object><name>{label}</name><bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
        for label, (x0, y0, x1, y1) in boxes
    )
    return f"<annotation><filename>{name}</filename>{objects}</annotation>"


A_XML, B_XML = voc("a.jpg", WANTED["a"]), voc("b.jpg", [])
LAYOUTS = {
    "CVAT COCO": {
        "annotations/instances_default.json": coco(),
        "images/default/a.jpg": PHOTO,
        "images/default/b.jpg": PHOTO,
    },
    "CVAT VOC": {
        "Annotations/x/a.xml": A_XML,
        "Annotations/b.xml": B_XML,
        "JPEGImages/x/a.jpg": PHOTO,
        "JPEGImages/b.jpg": PHOTO,
        "labelmap.txt": "dog:1,2,3::",
    },
    "CVAT YOLO": {
        "obj.names": "dog\nno\n",
        "train.txt": "data/obj_train_data/a.jpg",
        "obj_train_data/a.txt": LINES,
        "obj_train_data/b.txt": "",
        "obj_train_data/a.jpg": PHOTO,
        "obj_train_data/b.jpg": PHOTO,
    },
    "Label Studio COCO": {
        "result.json": coco("..\\..\\media\\upload\\4\\a.jpg", "images/b.jpg", 0),
        "images/a.jpg": PHOTO,
        "images/b.jpg": PHOTO,
    },
    "Label Studio VOC": {
        "Annotations/a.xml": A_XML,
        "Annotations/b.xml": B_XML,
        "images/a.jpg": PHOTO,
        "images/b.jpg": PHOTO,
    },
    "Label Studio YOLO": {
        "classes.txt": "\ufeffdog\r\nno\r\n",
        "notes.json": "{}",
        "labels/a.txt": LINES,
        "labels/b.txt": "",
        "images/a.png": PHOTO,
        "images/b.jpg": PHOTO,
    },
    "Roboflow COCO": {
        "train/_annotations.coco.json": coco(),
        "train/a.jpg": PHOTO,
        "train/b.jpg": PHOTO,
    },
    "Roboflow VOC": {
        "train/a.xml": A_XML,
        "valid/b.xml": B_XML,
        "train/a.jpg": PHOTO,
        "valid/b.jpg": PHOTO,
    },
    "Roboflow YOLO": {
        "data.yaml": "names: [dog, no]",
        "README.roboflow.txt": "Hello",
        "train/labels/a.txt": LINES,
        "valid/labels/b.txt": "",
        "train/images/a.jpg": PHOTO,
        "valid/images/b.jpg": PHOTO,
    },
    "Ultralytics, with a polygon and a background": {
        "set.yaml": "names:\n  0: dog\n  1: no",
        "labels/train/a.txt": "0 .05 .2 .25 .2 .1 .6\n1 .75 .25 .5 .5",
        "images/train/a.jpg": PHOTO,
        "images/train/b.jpg": PHOTO,
    },
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is PHOTO:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            (folder / name).write_text(content, "utf-8")
    return folder


def read(path, notes=None, **options):
    truth = read_ground_truth(path, None, notes, **options)
    assert not any(box.difficult for boxes in truth.values() for box in boxes)
    return {photo.stem: [(box.label, box.xyxy) for box in boxes] for photo, boxes in truth.items()}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_export(tmp_path, tool):
    notes = Notes()
    assert read(write(tmp_path, LAYOUTS[tool]), notes) == WANTED
    assert notes.notes == []


@pytest.mark.parametrize("name", ["a.jpg", "images/1f2e3d4c-a.jpg", "a_jpg.rf.0123abcd.jpg"])
def test_boxes_without_their_photos_find_the_users_own(tmp_path, name):
    photos = write(tmp_path / "photos", {"sub/a.jpg": PHOTO, "b.jpg": PHOTO})
    assert read(write(tmp_path / "out", {"result.json": coco(name)}), also_in=[photos]) == WANTED


def test_boxes_drawn_at_another_size_are_scaled(tmp_path):
    write(tmp_path, {"x.json": coco(scale=2), "a.jpg": PHOTO, "b.jpg": PHOTO})
    notes = Notes()
    assert read(tmp_path / "x.json", notes) == WANTED
    assert "were scaled" in notes.notes[0]


def test_what_cannot_be_used_is_counted_and_named(tmp_path):
    content = json.loads(coco(b="gone.jpg"))
    content["annotations"] += [
        {"image_id": 0, "category_id": 1, "bbox": [300, 20, 40, 40]},
        {"image_id": 0, "category_id": 1, "bbox": [10, 20, 0, 40]},
        {"image_id": 0, "category_id": 9, "bbox": [10, 20, 40, 40]},
    ]
    write(tmp_path, {"x.json": json.dumps(content), "a.jpg": PHOTO})
    notes = Notes()
    assert read(tmp_path / "x.json", notes) == {"a": WANTED["a"]}
    said = "\n".join(notes.notes)
    for part in (
        "not found: 1 (gone.jpg)",
        "outside their photo: 2 (a.jpg)",
        "(number 5 of x.json)",
    ):
        assert part in said


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"result.json": coco()}, r"not found: 2 \(a.jpg, b.jpg\)"),
        ({"result.json": coco(width=100, height=200), "a.jpg": PHOTO}, "on its side"),
        ({"result.json": coco(), "x/a.jpg": PHOTO, "y/a.jpg": PHOTO}, "a.jpg could be"),
        ({"labels/a.txt": LINES, "images/a.jpg": PHOTO}, "no YOLO data.yaml or classes.txt"),
        ({"data.yaml": "nc: 2"}, "does not list YOLO's classes"),
    ],
)
def test_a_dataset_that_cannot_be_used_names_the_cause(tmp_path, files, message):
    with pytest.raises(SightloreError, match=message):
        read(write(tmp_path / "set", files))
