"""A person's boxes, from the file that they come in to the exports that they go out in."""

import json
import shutil

import numpy as np
import pytest
from blocks import make_folder, paint
from notes import Notes

import sightlore
from sightlore import Example, SightloreError
from sightlore.concepts.datasets.reading import read_ground_truth

SCENES = {
    "two.png": ["dog", "cat"],
    "dogs.png": ["dog", "dog"],
    "cat.png": ["cat"],
    "none.png": ["car"],
}


@pytest.fixture
def boxed(tmp_path):
    """A folder with no text, and a COCO file for four of its photos. Boxes are a little off."""
    folder, truth = make_folder(tmp_path / "photos", 60, caption=None), {}
    for k, (name, kinds) in enumerate(SCENES.items()):
        photo, boxes = paint(
            np.random.default_rng(k), list(zip(kinds, ["black", "white"], strict=False))
        )
        photo.save(folder / name)
        truth[name] = [
            (kind, (x0 + 0.25, y0 + 0.125, x1 - 0.5, y1))
            for kind, (x0, y0, x1, y1) in zip(kinds, boxes, strict=True)
            if kind != "car"
        ]
    coco = {
        "images": [{"id": name, "file_name": name} for name in truth],
        "categories": [{"id": name, "name": name} for name in ("dog", "cat", "unused")],
        "annotations": [
            {"image_id": name, "category_id": kind, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for name, boxes in truth.items()
            for kind, (x0, y0, x1, y1) in boxes
        ],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    return folder, tmp_path / "boxes.json", truth


@pytest.fixture
def model(encoder, boxed, tmp_path):
    return sightlore.learn(source=boxed[0], boxes=boxed[1], out=tmp_path / "model")


def drawn_in(model, photo):
    return [(d.concept, d.box) for d in model.detect(photo) if d.source == "person"]


def test_concepts_default_to_the_files_and_are_estimated(model):
    assert [(c.name, c.boxes) for c in model.concepts] == [("cat", 2), ("dog", 3)]
    assert model.concepts[1].estimate == sightlore.Estimate(1.0, 1.0, 3)
    assert model.ensemble is None  # the classifiers of regions already fit the boxes
    photo, boxes = paint(np.random.default_rng(9), [("dog", "spotted"), ("car", "black")])
    assert [(d.concept, d.source, d.box) for d in model.detect(photo)] == [
        ("dog", "model", pytest.approx(boxes[0], abs=1))
    ]


def test_they_go_by_content_and_survive_revisions(model, boxed, tmp_path):
    folder, _, truth = boxed
    (moved := tmp_path / "more").mkdir()
    (folder / "two.png").rename(moved / "renamed.png")
    sightlore.revise(model.path, exclude_photos="IMG_0001.png", reporter=(notes := Notes()))
    assert any("gone or were edited: 1" in note for note in notes.notes)
    revised = sightlore.revise(model.path, add=moved)
    assert [concept.boxes for concept in revised.concepts] == [2, 3]
    assert drawn_in(revised, (moved / "renamed.png").read_bytes()) == truth["two.png"]


@pytest.mark.parametrize("layout", ["coco", "voc", "yolo"])
def test_exports_have_them_exactly_and_can_be_handed_back(model, boxed, tmp_path, layout):
    out = sightlore.export(model.path, layout, tmp_path / "out")
    rows = [line.split(",") for line in (out / "credits.csv").read_text("utf-8-sig").splitlines()]
    names = {row[0]: row[2] for row in rows}
    exported = {
        names[p.name]: [(b.label, b.xyxy) for b in own] for p, own in read_ground_truth(out).items()
    }
    assert {name: exported[name] for name in SCENES} == boxed[2]
    text = "".join(
        f.read_text("utf-8") for f in out.rglob("*.*") if f.suffix in (".json", ".xml", ".csv")
    )
    assert "person" in text.replace('"person\\"', "") and "model" in text

    revised = sightlore.revise(model.path, boxes=out)
    assert revised.dropped_photos == []
    assert sum(c.boxes for c in revised.concepts) == sum(map(len, exported.values()))
    assert len(sightlore.review(model.path, 1000)) == 64 - len(exported)


def test_a_rejected_box_is_gone_and_a_redrawn_one_replaced(model, boxed):
    photo, (found,) = boxed[0] / "IMG_0001.png", model.detect(boxed[0] / "IMG_0001.png")
    assert sightlore.revise(model.path, rejected=Example(photo, found.box)).detect(photo) == []
    for box in (found.box, (found.box[0] + 2, *found.box[1:])):
        revised = sightlore.revise(model.path, examples=[Example(photo, box, "dog")])
        assert [(d.source, d.box) for d in revised.detect(photo)] == [("person", box)]


def test_an_empty_complete_photo_is_a_negative(encoder, tmp_path):
    """With no text, every dog counts, until photos of the spotted ones are said to have none."""
    folder = make_folder(tmp_path / "photos", caption=None)
    before = sightlore.learn("dog", source=folder, out=tmp_path / "m")
    images = [{"id": k, "file_name": f"IMG_{k:04}.png"} for k in range(2, 150, 3)]
    coco = {"images": images, "categories": [], "annotations": []}
    (tmp_path / "none.json").write_text(json.dumps(coco))
    black, spotted = (
        paint(np.random.default_rng(1), [("dog", s)])[0] for s in ("black", "spotted")
    )
    assert len(before.detect(spotted)) == 1
    after = sightlore.revise(tmp_path / "m", boxes=tmp_path / "none.json")
    assert (len(after.detect(black)), after.detect(spotted)) == (1, [])


def test_several_boxes_of_several_concepts_in_one_photo(run, encoder, boxed, tmp_path):
    folder, _, truth = boxed
    given = [
        f"{folder / n}@{','.join(map(str, b))}:{kind}"
        for n in ("two.png", "dogs.png")
        for kind, b in truth[n]
    ]
    assert (
        run("learn", "dog", "cat", "--from", folder, "--out", tmp_path / "m", "--example", *given)[
            0
        ]
        == 0
    )
    lines = run("detect", tmp_path / "m", folder / "two.png", folder / "dogs.png", "--json")[1]
    found = [
        [
            (d["concept"], tuple(d["box"]))
            for d in json.loads(line)["detections"]
            if d["source"] == "person"
        ]
        for line in lines.splitlines()
    ]
    assert found == [truth["two.png"], truth["dogs.png"]]


def test_an_unknown_class_is_named_and_the_rest_used(encoder, boxed, tmp_path):
    options = {"source": boxed[0], "boxes": boxed[1], "out": tmp_path / "m"}
    notes = Notes()
    assert sightlore.learn("dogs", **options, reporter=notes).concepts[0].boxes == 3
    assert any("none of the concepts: 2 (cat)" in note for note in notes.notes)
    with pytest.raises(SightloreError, match="Its classes are: cat, dog"):
        sightlore.learn("cow", **options)


def test_a_concept_that_cannot_be_learned_does_not_lose_the_others(run, encoder, photos, tmp_path):
    status, out, _ = run("learn", "zorb", "dog", "--from", photos, "--out", tmp_path / "m")
    assert status == 0 and 'Not learned: zorb. "zorb" was found neither' in out
    shown = json.loads(run("show", tmp_path / "m", "--json")[1])
    assert [[each["name"] for each in shown[key]] for key in ("concepts", "unlearned")] == [
        ["dog"],
        ["zorb"],
    ]

    photo, boxes = paint(np.random.default_rng(2), [("cow", "black")])
    photo.save(tmp_path / "zorb.png")
    revised = sightlore.revise(
        tmp_path / "m", examples=[Example(tmp_path / "zorb.png", boxes[0], "zorb")]
    )
    assert ([c.name for c in revised.concepts], revised.unlearned) == (["zorb", "dog"], [])


def test_review_lists_unchecked_photos(run, model, boxed, tmp_path):
    copy = shutil.copytree(model.path, tmp_path / "copy")
    files = [
        json.loads(line)["file"]
        for line in run("review", copy, "--count", 100, "--json")[1].splitlines()
    ]
    assert sorted(files) == sorted(map(str, boxed[0].glob("IMG*")))
    assert run("review", copy, "--count", 3)[1].splitlines() == files[:3]
