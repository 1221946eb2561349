"""One small dataset, laid out as each tool writes it."""

import json

import numpy as np
import pytest
from notes import Notes
from PIL import Image
from pycocotools import mask as masks

from sightlore import SightloreError
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.splits import HELD_OUT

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
    "COCO, in capitals": {"RESULT.JSON": coco(), "images/a.jpg": PHOTO, "images/b.jpg": PHOTO},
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


DOG = (10, 20, 50, 60)
POLYGON = [10, 20, 50, 20, 30, 60]
MASK = np.zeros((100, 200), np.uint8, order="F")
MASK[20:60, 10:30] = MASK[30:40, 40:50] = 1
RUNS = np.diff(np.flatnonzero(np.diff(MASK.ravel("F"), prepend=2, append=2))).tolist()
PACKED = {"size": [100, 200], "counts": masks.encode(MASK)["counts"].decode()}
CVAT = {"occluded": False}


def with_annotations(folder, annotations, **image):
    content = json.loads(coco(**image))
    content["annotations"] = [{"image_id": 0, "category_id": 1} | each for each in annotations]
    return write(folder, {"x.json": json.dumps(content), "a.jpg": PHOTO, "b.jpg": PHOTO}) / "x.json"


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": [], "segmentation": [POLYGON]},
        {"bbox": [0, 0, 0, 0], "segmentation": POLYGON},
        {"segmentation": [[[10, 20], [50, 20], [30, 60]]]},
        {"segmentation": {"size": [100, 200], "counts": RUNS}},
        {"bbox": None, "segmentation": PACKED},
        {"bbox": ["10", "20", "40", "40"], "image_id": "0", "category_id": 1.0, "iscrowd": "0"},
        {"bbox": [50, 60, -40, -40]},
        {"bbox": {"x": 10, "y": 20, "width": 40, "height": 40}},
        {"bbox": [0.05, 0.2, 0.2, 0.4]},
        {"bbox": [10, 20, 50, 60], "bbox_mode": 0},
        {"bbox": [10, 20, 40, 40], "iscrowd": 1, "segmentation": PACKED, "attributes": CVAT},
    ],
)
def test_a_coco_box_however_it_is_written(tmp_path, annotation):
    notes = Notes()
    assert read(with_annotations(tmp_path, [annotation]), notes)["a"] == [("dog", DOG)]
    assert notes.notes == []


def test_marks_that_a_box_is_not_to_count(tmp_path):
    marks = [{"iscrowd": "1"}, {"ignore": 1}, {"attributes": {"difficult": True}}]
    file = with_annotations(tmp_path, [{"bbox": [k, 0, 9, 9]} | m for k, m in enumerate(marks)])
    boxes = read_ground_truth(file)[tmp_path / "a.jpg"]
    assert [(box.difficult, box.crowd) for box in boxes] == [(True, True), *[(True, False)] * 2]


def test_cvats_turned_boxes(tmp_path):
    turned = {"bbox": [20, 10, 20, 60], "attributes": {"rotation": 90.0}}
    turn = (
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    )
    xml = voc("a.jpg", [("dog", (20, 10, 40, 70))]).replace("</object>", f"{turn}</object>")
    for file in (with_annotations(tmp_path, [turned]), write(tmp_path, {"a.xml": xml}) / "a.xml"):
        assert read(file)["a"] == [("dog", (0, 30, 60, 50))]


def test_corners_in_the_place_of_sizes(tmp_path):
    boxes, notes = [DOG, *((x, 50, x + 20, 90) for x in (100, 130, 160))], Notes()
    file = with_annotations(tmp_path, [{"bbox": box} for box in boxes])
    assert read(file, notes)["a"] == [("dog", box) for box in boxes]
    assert "read as x0,y0,x1,y1" in notes.notes[0]


@pytest.mark.parametrize(
    ("boxes", "image", "message"),
    [
        (
            [{"bbox": [x, 40, 30, 30]} for x in range(0, 400, 50)],
            {"width": None},
            "4 of the 8 boxes",
        ),
        ([{"bbox": DOG, "category_id": k} for k in (0, 1)], {}, "from 1 to 2, but the boxes use 0"),
        ([{"bbox": DOG}], {"width": 200, "height": 400}, "on its side"),
    ],
)
def test_a_coco_file_that_would_give_a_wrong_score_is_refused(tmp_path, boxes, image, message):
    with pytest.raises(SightloreError, match=message):
        read(with_annotations(tmp_path, boxes, **image))


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc("a.jpg", [("dog", (49, 59, 11, 21))])},
        {"a.xml": voc("a.jpg", [("dog", DOG)]).replace(">50<", ">50,0<"), "project.xml": "<cvat/>"},
        {"a.xml": voc("a.jpg", [("dog", (-0.95, -0.8, 0.25, 0.6))])},
        {"data.yaml": "names: [dog]\nkpt_shape: [2, 2]", "a.txt": "0 .15 .4 .2 .4 .1 .3 .2 .5"},
        {"classes.txt": "dog", "a.txt": "0 0,15 0,4 0,2 0,4"},
        {"classes.txt": "no\ndog", "x/classes.txt": "dog\nno", "x/a.txt": "0 .15 .4 .2 .4"},
    ],
)
def test_a_voc_or_yolo_box_however_it_is_written(tmp_path, files):
    assert read(write(tmp_path, files | {"a.jpg": PHOTO})) == {"a": [("dog", DOG)]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [("1 .1 .1 .1 .1\n2 .5 .5 .1 .1", "boxes use 1 to 2"), ("0 30 40 40 40\n" * 3, "other units")],
)
def test_yolo_labels_that_would_give_a_wrong_score_are_refused(tmp_path, lines, message):
    with pytest.raises(SightloreError, match=message):
        read(write(tmp_path, {"classes.txt": "dog\nno", "a.txt": lines, "a.jpg": PHOTO}))


def test_a_photo_does_not_get_its_namesakes_boxes(tmp_path):
    files = {"data.yaml": "names: [dog, no]", "images/val/test.jpg": PHOTO}
    files |= {"labels/val/test.txt": LINES, "labels/train/test.txt": "0 .5 .5 .1 .1"}
    notes = Notes()
    assert read(write(tmp_path, files), notes) == {"test": WANTED["a"]}
    assert "only another's file was found" in notes.notes[0]


BOTH = {"a.jpg": PHOTO, "b.jpg": PHOTO}
ONLY_B = json.dumps(json.loads(coco()) | {"images": [{"id": 0, "file_name": "b.jpg"}]})
ONLY_A = ONLY_B.replace("b.jpg", "a.jpg")
VOC_ROOT = {"Annotations/a.xml": A_XML, "Annotations/b.xml": A_XML} | BOTH
YOLO_ROOT = {"a.txt": LINES, "b.txt": LINES} | BOTH


@pytest.mark.parametrize(
    "files",
    [
        VOC_ROOT
        | {
            f"ImageSets/Main/{k}.txt": v
            for k, v in {"trainval": "a\nb", "val": "a", "test": ""}.items()
        },
        VOC_ROOT
        | {"ImageSets/Main/dog_train.txt": "b.jpg 1", "ImageSets/Main/dog_val.txt": "a.jpg -1"},
        VOC_ROOT | {"ImageSets/Main/Train.txt": "b", "ImageSets/Main/Validation.txt": "a"},
        {"valid/a.xml": A_XML, "train/b.xml": A_XML} | BOTH,
        {"annotations/instances_val2017.json": ONLY_A, "annotations/instances_train.json": ONLY_B}
        | BOTH,
        {"valid/_annotations.coco.json": ONLY_A, "train/_annotations.coco.json": ONLY_B} | BOTH,
        YOLO_ROOT | {"obj.names": "dog\nno", "valid.txt": "data/a.jpg", "train.txt": "data/b.jpg"},
        {"data.yaml": "names: [dog, no]\ntrain: images/x\nval: ../images/y"}
        | {"labels/y/a.txt": LINES, "labels/x/b.txt": LINES}
        | BOTH,
    ],
)
def test_each_layouts_splits(tmp_path, files):
    write(tmp_path, files)
    chosen = [list(read(tmp_path, split=split)) for split in (HELD_OUT, "train", "all")]
    assert chosen == [["a"], ["b"], ["a", "b"]]
    with pytest.raises(SightloreError, match="Use one of: train, val, all"):
        read(tmp_path, split="test")
