"""With the real dense network and a short schedule, taught by a model of coloured blocks."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from app_client import eventually, is_settled
from app_client import run as run_job
from blocks import STYLES, paint
from notes import Notes

import sightlore
from sightlore.common.boxes import iou
from sightlore.concepts import storage
from sightlore.concepts.annotations import Annotations, DrawnBox
from sightlore.concepts.distilling.lessons import BARS, less_enlarged, make_lessons
from sightlore.concepts.distilling.training import starting_network
from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.settings import DENSE, Tiling
from sightlore.concepts.records import Agreement, Estimate
from sightlore.concepts.reports.agreement import agreement_lines
from sightlore.concepts.tuning.scenes import chances_of
from sightlore.web.app import create_app
from sightlore.web.jobs import Queue
from sightlore.web.workspace import Workspace

MINUTES = 0.1


@pytest.fixture
def teacher(encoder, photos, real_cache, monkeypatch):
    monkeypatch.setattr("sightlore.concepts.distilling.training.STAGES", 110)
    monkeypatch.setattr("sightlore.concepts.distilling.run.PHOTOS_A_MINUTE", 1000)
    if not (folder := real_cache / "teacher").exists():
        sightlore.learn("dog", source=photos, out=folder)
    return folder


@pytest.fixture
def small(teacher, real_cache):
    if not (folder := real_cache / "small").exists():
        sightlore.distill(teacher, folder, minutes=MINUTES)
    return sightlore.load(folder)


@pytest.fixture
def new_photos(tmp_path):
    """By path, with each one's dog."""
    rng, dogs = np.random.default_rng(7), {}
    for k in range(8):
        image, (box,) = paint(rng, [("dog", STYLES[k % len(STYLES)])])
        image.save(path := tmp_path / f"new-{k}.png")
        dogs[path] = box
    return dogs


def test_it_finds_what_its_teacher_does_and_says_so(small, new_photos):
    best = [small.detect(path, min_score=0)[0].box for path in new_photos]
    assert (iou(np.array(best), np.array(list(new_photos.values()))).diagonal() > 0.5).sum() >= 7
    assert len(small.detect(next(iter(new_photos)), min_score=0)) >= 20
    assert small.agreement.left_out >= 5 and small.agreement.mean_average_precision > 60
    assert sum(file.stat().st_size for file in small.path.iterdir()) < 15e6


def test_it_detects_with_no_encoder_and_no_pytorch(small, new_photos, tmp_path):
    copy = shutil.copytree(small.path, tmp_path / "copy")
    manifest = json.loads((copy / "model.json").read_text())
    manifest["encoder"]["name"] = str(tmp_path / "nowhere")
    (copy / "model.json").write_text(json.dumps(manifest))
    program = (
        "import sys; from sightlore.cli import main; assert not main(sys.argv[1:]); "
        "assert not {'torch', 'huggingface_hub', 'scipy'} & sys.modules.keys()"
    )
    command = [sys.executable, "-c", program, "detect", copy, *new_photos, "--json"]
    assert len(subprocess.check_output(command).splitlines()) == len(new_photos)


def test_its_dataset_exports_and_evaluates(small, tmp_path):
    dataset = sightlore.export(small.path, "coco", tmp_path / "coco")
    assert small.evaluate(dataset).mean_average_precision > 90


def test_its_onnx_file_is_standard_and_gives_the_same_boxes_anywhere(small, new_photos, tmp_path):
    file = sightlore.export(small.path, "onnx", tmp_path / "small.onnx", min_score=0.3)
    graph = onnx.load(file)
    assert {node.domain for node in graph.graph.node} == {""} and file.stat().st_size < 15e6
    shape = [side.dim_value for side in graph.graph.input[0].type.tensor_type.shape.dim]
    assert all(shape)

    photo = next(iter(new_photos))
    blob = cv2.dnn.blobFromImage(cv2.imread(str(photo)), size=shape[:1:-1], swapRB=True)
    (network := cv2.dnn.readNetFromONNX(str(file))).setInput(blob)
    boxes, scores = onnxruntime.InferenceSession(file).run(None, {"images": blob})
    other_boxes, other_scores = network.forward(["boxes", "scores"])
    sure = scores.max(axis=1) > 0.1
    assert sure.any() and (sure == (other_scores.max(axis=1) > 0.1)).all()
    np.testing.assert_allclose(other_boxes[sure], boxes[sure], atol=0.05)
    np.testing.assert_allclose(other_scores[sure], scores[sure], atol=1e-3)

    example = tmp_path / "small_example.py"
    assert len(example.read_text().splitlines()) == 10
    printed = subprocess.check_output([sys.executable, example, file, photo], text=True)
    name, _, *box = printed.splitlines()[0].split("\t")
    detected = small.detect(photo, min_score=0)[0]
    assert name == "dog" and iou(np.array([box], float), np.array([detected.box])) > 0.8


def test_a_persons_boxes_stand_and_their_photos_are_not_left_out(teacher, photos, tmp_path):
    example = sightlore.Example(photos / "IMG_0000.png", (2, 2, 30, 22), "dog")
    revised = sightlore.revise(
        teacher, examples=[example], exclude_photos="IMG_0003.png", out=tmp_path / "m", quick=True
    )
    config = storage.read_config(revised.path)
    lessons = make_lessons(revised, config, 1000, Notes())
    assert len({s.photo for s in lessons.taught + lessons.left_out}) == len(config.photos) - 1
    drawn = [
        scene
        for scene in lessons.taught
        if np.isclose(scene.targets.boxes * np.tile(scene.grid.size, 2), example.box).all(1).any()
    ]
    assert len(drawn) == len(BARS)


def test_complete_photos_get_half_of_the_training(teacher, photos, tmp_path):
    complete = Annotations([DrawnBox("dog", (2, 2, 30, 22))], complete=True)
    annotations = {photos / f"IMG_{k:04}.png": complete for k in range(1, 12, 2)}
    revised = sightlore.revise(teacher, annotations=annotations, out=tmp_path / "m", quick=True)
    lessons = make_lessons(revised, storage.read_config(revised.path), 1000, Notes())
    assert len({scene.photo for scene in lessons.checked}) == len(annotations)
    chances = chances_of(lessons.checked, lessons.sure + lessons.guessed)
    assert chances[: len(lessons.checked)].sum() == pytest.approx(0.5)


@pytest.mark.parametrize("count", [1, 2])
def test_it_starts_from_a_teachers_network_that_has_all_of_the_concepts(small, count):
    stored = storage.read(small.path).ensemble
    own, start = Ensemble.load(stored).members[DENSE], starting_network(stored, count, Notes())
    assert len(start.head[-1].bias) == 4 + count
    assert torch.equal(start.fine[0][0].weight, own.fine[0][0].weight) == (count == 1)


def test_what_needs_the_full_model_says_so_and_loses_nothing(small, teacher, run, tmp_path):
    for name, *rest in (["revise"], ["review"], ["similar", "black dog"]):
        status, _, error = run(name, small.path, *rest)
        assert status and "is a small model" in error
    assert "is a small model" in run("distill", small.path, "--out", tmp_path / "again")[2]
    assert "holds a full model" in run("distill", teacher, "--out", teacher)[2]
    assert "minutes" in run("distill", teacher, "--out", tmp_path / "m", "--minutes", "nan")[2]
    assert sightlore.load(teacher).agreement is None and not list(tmp_path.iterdir())


def test_the_app_resumes_it_and_reviews_the_result(small, teacher, photos, tmp_path):
    shutil.copytree(teacher, tmp_path / "models/dog")
    queue = Queue(workspace := Workspace(tmp_path, [photos], "owlvit"))
    try:
        client = create_app(workspace, queue, None).test_client()
        job = run_job(client, kind="distill", teacher="dog", minutes=MINUTES)
        assert (job["state"], job["model"]) == ("done", "dog-small")
        assert "Resuming after step 110 of 110." in job["notes"]
        assert "photos left out" in client.get("/api/models/dog-small").json["agreement"]["summary"]
        path = "/api/models/dog-small/review"
        eventually(lambda: is_settled(client.get(path).json), "its boxes")
        assert client.get(path).json["boxes"] > 0 and client.get(path).json["small"]
        assert "does not learn" in client.post("/api/models/dog-small/improve").json["error"]
    finally:
        queue.close()


@pytest.mark.parametrize(
    ("by_concept", "estimate", "words"),
    [
        ({"a": 95.0, "b": 91.0}, Estimate(0.9, 0.9, 50), "lowest for b, at 91."),
        ({"a": 40.0}, Estimate(0.5, 0.3, 50), "too varied"),
        ({}, None, "nothing shows how well"),
    ],
)
def test_the_verdict_is_in_plain_words(by_concept, estimate, words):
    assert words in list(agreement_lines(Agreement(90, 10, by_concept, estimate)))[-1]


@pytest.mark.parametrize(
    ("side", "across", "photo_side", "smaller"),
    [
        (500, 1, 640, 500),
        (700, 1, 640, 640),
        (960, 1, 640, 768),
        (960, 3, 4000, 960),
        (256, 1, 96, 256),
    ],
)
def test_it_enlarges_photos_less_than_its_teacher_and_shrinks_them_no_more(
    side, across, photo_side, smaller
):
    assert less_enlarged(Tiling(side, across, 0.1, photo_side)).side == smaller
