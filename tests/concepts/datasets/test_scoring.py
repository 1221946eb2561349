import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blocks import paint
from places import SHARED, needs_data
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sightlore import Confusion, Detection, SightloreError
from sightlore.concepts.datasets.ground_truth import TrueBox
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import match_labels, score_detections


def test_the_voc_rule():
    a, b, hard = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)
    boxes = [TrueBox("aeroplane", box, box is hard) for box in (a, b, hard)]
    truth = {Path("x"): boxes}
    ranked = [(0.9, a), (0.8, hard), (0.7, a), (0.6, b)]  # right, ignored, twice, right
    found = {Path("x"): [Detection("Airplanes", "", score, box) for score, box in ranked]}
    result = score_detections(found, truth, match_labels(["Airplanes", "dog"], truth))
    assert result.average_precision == {"Airplanes": pytest.approx(100 * (6 + 5 * 2 / 3) / 11)}


@pytest.fixture
def truths(tmp_path):
    """Ten photos of one dog each, as VOC and as COCO."""
    (tmp_path / "Annotations").mkdir()
    (tmp_path / "JPEGImages").mkdir()
    coco = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "dog"}]}
    for k in range(10):
        photo, [(x0, y0, x1, y1)] = paint(np.random.default_rng(500 + k), [("dog", "black")])
        photo.save(tmp_path / f"JPEGImages/{k}.png")
        corners = f"<xmin>{x0 + 1}.0</xmin><ymin>{y0 + 1}</ymin><xmax>{x1}</xmax><ymax>{y1}</ymax>"
        xml = (
            f"<annotation><object><name>dog</name><bndbox>{corners}</bndbox></object></annotation>"
        )
        (tmp_path / f"Annotations/{k}.xml").write_text(xml)
        coco["images"].append({"id": k, "file_name": f"{k}.png"})
        coco["annotations"].append({"image_id": k, "category_id": 7, "bbox": [x0, y0, 30, 36]})
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    return tmp_path, tmp_path / "coco.json"


def test_voc_and_coco_agree(model, truths):
    assert read_ground_truth(truths[0]) == read_ground_truth(truths[1])
    assert model.evaluate(truths[1]).mean_average_precision == 100


def test_evaluate_keeps_to_the_held_out_photos(run, model, truths):
    (lists := truths[0] / "ImageSets/Main").mkdir(parents=True)
    (lists / "val.txt").write_text("0\n1\n2")
    _, out, err = run("evaluate", model.path, truths[0])
    assert (out.splitlines()[1].split()[6], "the val split: 3 of 10 photos" in err) == ("3", True)
    assert model.evaluate(truths[0], split="all").concepts["dog"].true == 10


def test_evaluate_says_what_may_be_wrong_with_the_truth(run, model, truths):
    coco = json.loads(truths[1].read_text())
    coco["categories"].append({"id": 8, "name": "dog-2"})
    coco["annotations"] = [each | {"bbox": [0, 0, 5, 5]} for each in coco["annotations"][:4]]
    coco["annotations"][0]["category_id"] = 8
    truths[1].write_text(json.dumps(coco))
    err = run("evaluate", model.path, truths[1])[2]
    for remark in (
        "concepts: dog-2 (1)",
        "6 of 10 photos have no true box",
        "Next to no detection",
    ):
        assert remark in err


def test_a_box_inside_a_crowd_is_not_false():
    one, crowd = TrueBox("dog", (0, 0, 9, 9)), TrueBox("dog", (0, 0, 90, 90), True, True)
    ranked = [(0.9, (20, 20, 30, 30)), (0.8, (40, 40, 50, 50)), (0.7, one.xyxy)]
    found = {Path("x"): [Detection("dog", "", score, box) for score, box in ranked]}
    dog = score_detections(found, {Path("x"): [one, crowd]}, {"dog": {"dog"}}).concepts["dog"]
    assert (dog.average_precision, dog.average_precision_50_95, dog.found) == (100, 100, 1)


def test_precision_counts_and_confusions():
    a, b, c = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)
    truth = {Path("x"): [TrueBox("king", a), TrueBox("queen", b)], Path("y"): [TrueBox("king", c)]}
    boxes = [("king", 0.9, a), ("king", 0.8, b), ("king", 0.7, c), ("queen", 0.4, b)]
    found = {Path("x"): [Detection(name, "", score, box) for name, score, box in boxes]}
    result = score_detections(found, truth, match_labels(["king", "queen"], truth))
    king = result.concepts["king"]
    assert (king.precision, king.recall, king.f1) == pytest.approx((100 / 3, 50, 40))
    assert (king.found, king.true, king.count_error) == (3, 2, 1.5)
    assert result.confusions == [Confusion("queen", "king", 1)]


def test_ap_50_95_agrees_with_pycocotools():
    rng, coco, truth, found, results = np.random.default_rng(0), COCO(), {}, {}, []
    coco.dataset = {"info": {}, "images": [], "annotations": [], "categories": [{"id": 1}]}
    for photo in range(20):
        true = np.hstack([corners := rng.uniform(0, 60, (6, 2)), corners + 40])
        guessed = np.vstack([true, true]) + rng.normal(0, 3, (12, 4))
        truth[photo] = [TrueBox("dog", tuple(box)) for box in true]
        found[photo] = [Detection("dog", "", rng.random(), tuple(box)) for box in guessed]
        coco.dataset["images"].append({"id": photo})
        for x0, y0, *_ in true:
            box = {
                "id": len(coco.dataset["annotations"]) + 1,
                "bbox": [x0, y0, 40, 40],
                "area": 1600,
            }
            coco.dataset["annotations"].append(
                box | {"image_id": photo, "category_id": 1, "iscrowd": 0}
            )
        for each, (x0, y0, x1, y1) in zip(found[photo], guessed, strict=True):
            results.append(
                {
                    "image_id": photo,
                    "category_id": 1,
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "score": each.score,
                }
            )
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    ours = score_detections(found, truth, {"dog": {"dog"}}).concepts["dog"]
    assert ours.average_precision_50_95 == pytest.approx(100 * theirs.stats[0], abs=0.1)


def test_truth_without_the_concept_lists_its_labels(truths):
    with pytest.raises(SightloreError, match="Its labels are: dog"):
        match_labels(["cat"], read_ground_truth(truths[0]))


@needs_data
@pytest.mark.parametrize("name", ["voc-test", "actions-test/annotations.json"])
def test_agrees_with_the_independent_scorer(tmp_path, name):
    path, rng = SHARED / "data/photos" / name, np.random.default_rng(0)
    truth = read_ground_truth(path)
    found = {
        photo: [
            Detection(
                box.label, "", round(rng.random(), 2), tuple(rng.normal(box.xyxy, 12).tolist())
            )
            for box in boxes * 2
        ]
        for photo, boxes in truth.items()
    }
    lines = [{"file": str(p), "detections": list(map(vars, ds))} for p, ds in found.items()]
    (tmp_path / "found.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command = [sys.executable, SHARED / "tools/score-boxes", tmp_path / "found.jsonl", path]
    theirs = json.loads(subprocess.check_output(command))
    labels = match_labels({box.label for boxes in truth.values() for box in boxes}, truth)
    ours = score_detections(found, truth, labels).average_precision
    assert sorted(ours.values()) == pytest.approx(sorted(theirs["AP"].values()), abs=0.051)
