"""With the real networks and a short schedule, on specks that the encoder has no boxes for."""

import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest
from notes import Notes
from onnx_files import run_onnx
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist

import sightlore
from sightlore.common.boxes import iou
from sightlore.concepts.tuning import run

SIDE, CELL, KINDS = 256, 64, ("pit", "crack")
GOOD = 0.85  # F1; a plate has about ten objects, and rounding differs between machines


def plate(seed, columns=4, rows=4, kinds=KINDS):
    """Most of its cells have a ring or a cross."""
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(150, 200, (rows * CELL, columns * CELL, 3), np.uint8))
    pen, boxes = ImageDraw.Draw(image), []
    for cell in np.ndindex(columns, rows):
        if (kind := rng.integers(3)) < len(kinds):
            x, y = (np.array(cell) * CELL + rng.integers(2, 22, 2)).tolist()
            if kind:
                pen.line((x + 8, y + 8, x + 32, y + 32), "black", 3)
                pen.line((x + 8, y + 32, x + 32, y + 8), "black", 3)
            else:
                pen.ellipse((x + 8, y + 8, x + 32, y + 32), outline="black", width=3)
            boxes.append((KINDS[kind], (x, y, x + 40, y + 40)))
    return image, boxes


def coco_file(path, seeds):
    annotations = [
        {"image_id": seed, "category_id": kind, "bbox": [*box[:2], 40, 40]}
        for seed in seeds
        for kind, box in plate(seed)[1]
    ]
    images = [{"id": seed, "file_name": f"{seed}.png"} for seed in seeds]
    categories = [{"id": kind, "name": kind} for kind in KINDS]
    path.write_text(
        json.dumps({"images": images, "categories": categories, "annotations": annotations})
    )
    return path


@pytest.fixture
def short(real_cache, monkeypatch):
    monkeypatch.setattr(run, "DENSE_STEPS", (70, 30, 50))
    monkeypatch.setattr(run, "TOKEN_STEPS", 40)
    monkeypatch.setattr(run, "FLOAT_SHARE", 1)


@pytest.fixture
def tuned(short, real_cache):
    if not (folder := real_cache / "plates").exists():
        folder.mkdir()
        for seed in range(14):
            plate(seed)[0].save(folder / f"{seed}.png")
        boxes = coco_file(real_cache / "plates.json", range(5))
        sightlore.learn(source=folder, boxes=boxes, out=real_cache / "tuned", fast=True)
    return sightlore.load(real_cache / "tuned")


def f1(found, boxes):
    overlaps = iou(np.array([box for _, box in boxes]), np.reshape([d.box for d in found], (-1, 4)))
    same = np.equal.outer([kind for kind, _ in boxes], [d.concept for d in found])
    return 2 * ((overlaps > 0.5) & same).any(axis=1).sum() / (len(found) + len(boxes))


def centres(boxes):
    return np.reshape(boxes, (-1, 2, 2)).mean(axis=1)


def mean_f1(model):
    plates = map(plate, range(100, 108))
    return np.mean([f1(model.detect(image), boxes) for image, boxes in plates])


def test_boxes_that_no_word_describes_are_learned(tuned):
    assert tuned.ensemble is not None
    assert mean_f1(tuned) > GOOD
    assert all(concept.estimate.recall > 0.5 for concept in tuned.concepts)
    everything = tuned.detect(Image.new("RGB", (40, 900), "grey"), min_score=0)
    assert min(sum(d.concept == kind for d in everything) for kind in KINDS) >= 20


def test_a_large_photo_may_be_a_wider_scene_or_a_finer_one(tuned):
    wide, boxes = plate(102, 16, 12)
    assert len(boxes) > 100 and f1(tuned.detect(wide), boxes) > GOOD
    image, boxes = plate(103)
    enlarged = [(kind, np.multiply(box, 6)) for kind, box in boxes]
    assert f1(tuned.detect(image.resize((6 * SIDE,) * 2)), enlarged) > GOOD


def test_a_correction_is_saved_at_once_and_then_tuned_in_full(tuned, real_cache, tmp_path):
    copy, reviewed = shutil.copytree(tuned.path, tmp_path / "m"), []
    estimates = []
    first = sightlore.review(copy, 1)[0].file
    boxes = coco_file(tmp_path / "more.json", [int(first.split("/")[-1].removesuffix(".png"))])

    class Watching(Notes):
        def note(self, message):
            if "with the corrections" in message:
                reviewed.extend(each.file for each in sightlore.review(copy, 100))
                estimates.extend(concept.estimate for concept in sightlore.load(copy).concepts)

    revised = sightlore.revise(copy, boxes=boxes, reporter=Watching())
    assert sum(e.boxes for e in estimates) > sum(c.estimate.boxes for c in tuned.concepts)
    assert len(reviewed) == 8 and first not in reviewed
    assert {d.source for d in revised.detect(first)} == {"person"}
    assert mean_f1(revised) > GOOD


def test_one_more_box_only_adjusts_the_heads(tuned, real_cache, tmp_path):
    kind, box = plate(9)[1][0]
    example = sightlore.Example(real_cache / "plates/9.png", box, kind)
    revised = sightlore.revise(
        tuned.path, examples=[example], out=tmp_path / "m", reporter=(notes := Notes())
    )
    assert any("only adjust the box heads" in note for note in notes.notes)
    assert revised.detect(example.image)[0].source == "person"
    assert mean_f1(revised) == pytest.approx(mean_f1(tuned), abs=0.01)


def test_tags_alone_teach_a_crowd_of_what_no_word_describes(short, tmp_path):
    for seed in range(30):
        kinds = KINDS[: 1 + seed % 2]
        (folder := tmp_path / "photos" / ("vask" if seed % 2 else "other")).mkdir(
            parents=True, exist_ok=True
        )
        plate(seed, kinds=kinds)[0].save(folder / f"{seed}.png")
    with patch("sightlore.concepts.pipeline.needs_every_region", return_value=True):
        model = sightlore.learn("vask", source=tmp_path / "photos", out=tmp_path / "m", fast=True)
    assert "its own sure boxes" in model.concepts[0].basis
    hits = misses = 0
    for image, boxes in map(plate, range(100, 108)):  # nothing says how wide a margin they want
        true = centres([box for kind, box in boxes if kind == "crack"])
        near = cdist(true, centres([d.box for d in model.detect(image)])) < 10
        hits, misses = (
            hits + near.any(axis=1).sum(),
            misses + (~near.any(axis=1)).sum() + (~near.any(axis=0)).sum(),
        )
    assert 2 * hits / (2 * hits + misses) > 0.75


def test_a_stopped_run_resumes_to_the_same_model(tuned, real_cache, tmp_path):
    options = {"source": real_cache / "plates", "boxes": real_cache / "plates.json", "fast": True}
    again = sightlore.learn(**options, out=tmp_path / "m", reporter=(notes := Notes()))
    assert sum(note.startswith("Resuming after step") for note in notes.notes) >= 3
    assert (again.path / "model.json").read_bytes() == (tuned.path / "model.json").read_bytes()


def test_the_onnx_file_has_the_tiles_too(tuned, tmp_path):
    copy = shutil.copytree(tuned.path, tmp_path / "m")
    manifest = json.loads((copy / "model.json").read_text())
    manifest["tuning"]["tiling"]["across"] = 2  # as if it had learned from plates twice as wide
    (copy / "model.json").write_text(json.dumps(manifest))
    image, true = plate(104, 8, 6)
    ((boxes, scores, labels),) = run_onnx(
        sightlore.export(copy, "onnx", tmp_path / "m.onnx"), [image], tmp_path
    )
    found = [
        sightlore.Detection(*label, score, box)
        for box, score, label in zip(boxes, scores, labels, strict=True)
    ]
    assert f1(found, true) > GOOD
    assert f1(found, [(d.concept, d.box) for d in sightlore.load(copy).detect(image)]) > 0.9
