"""With the real encoders, which the first run downloads."""

import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from ray_cluster import Saboteur, loopback_cluster
from sightlore.concepts.export.action_graph import add_acting_logits

import sightlore
from sightlore.common.boxes import iou
from sightlore.concepts.detection.actions import acting_logits, situations
from sightlore.concepts.encoders.checkpoint import find_checkpoint
from sightlore.concepts.encoders.onnx_graph import Graph
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.encoders.runtime import CPU_FLOAT, open_session
from sightlore.concepts.encoders.transformer import spreading_rotation
from sightlore.concepts.features.index import Index
from sightlore.media.images import open_picture
from sightlore.synthetic.pictures import draw_one

PLAIN_ONNX = """
import json, sys, numpy, onnxruntime, PIL.Image
session = onnxruntime.InferenceSession(sys.argv[1])
names = json.loads(session.get_modelmeta().custom_metadata_map["variants"])
for file in sys.argv[2:]:
    boxes, scores, _, variants = session.run(None, {"photo": numpy.asarray(PIL.Image.open(file))})
    print(json.dumps([boxes.tolist(), scores.tolist(), [names[k] for k in variants]]))
"""


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("owlvit-cache")


@pytest.fixture(autouse=True)
def cache(shared_cache, monkeypatch):
    monkeypatch.setenv("SIGHTLORE_CACHE", str(shared_cache))


def new_drawings(count):
    rng = random.Random(123)
    return [draw_one(rng) for _ in range(count)]


def test_the_rotation_commutes_with_layer_norm():
    rotation = spreading_rotation(768)
    assert np.allclose(rotation @ rotation.T, np.eye(768), atol=1e-5)
    assert np.allclose(np.ones(768) @ rotation, 1, atol=1e-5)
    assert np.abs(rotation).max() < 0.06


@pytest.mark.parametrize("size", [(400, 240), (240, 400), (900, 130)])
def test_boxes_fit_photos_of_any_shape(size):
    drawing = next(d for d in new_drawings(20) if d.figure == "standing bird")
    photo = drawing.image.resize(size).point(lambda _: 235)
    side = min(size)
    left, top = size[0] - side, size[1] - side
    photo.paste(drawing.image.resize((side, side)), (left, top))
    encoder = open_encoder("owlvit", sightlore.Reporter())
    regions = encoder.encode(open_picture(photo), streams=1)
    best = regions.boxes[regions.logits(encoder.queries(["bird"])[:, 0]).argmax()] * (size * 2)
    true = np.array(drawing.xyxy) * side / 224 + (left, top) * 2
    assert iou(best[None], true[None])[0, 0] > 0.7


@pytest.fixture
def model(shared_cache):
    """The demo's model, learned once."""
    folder = shared_cache / "demo"
    return sightlore.load(folder / "model") if folder.exists() else sightlore.demo(folder)


def test_the_onnx_file_matches_detect(model, tmp_path):
    file = sightlore.export(model.path, "onnx", tmp_path / "bird.onnx")
    birds = [drawing.image for drawing in new_drawings(12) if "bird" in drawing.figure]
    pair = Image.new("RGB", (448, 224))
    pair.paste(birds[0])
    pair.paste(birds[1], (224, 0))
    photos = [birds[2], birds[3].resize((900, 1100)), pair]
    for k, photo in enumerate(photos):
        photo.save(tmp_path / f"{k}.png")
    command = [sys.executable, "-c", PLAIN_ONNX, file, *sorted(tmp_path.glob("*.png"))]
    lines = subprocess.check_output(command, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"})
    for photo, (boxes, scores, variants) in zip(
        photos, map(json.loads, lines.splitlines()), strict=True
    ):
        expected = model.detect(photo)
        assert variants == [d.variant for d in expected] != []
        assert scores == pytest.approx([d.score for d in expected], abs=0.05)
        assert iou(np.array(boxes), np.array([d.box for d in expected])).diagonal().min() > 0.97


def test_demo_learns_a_model_that_works_on_another_runtime(model, monkeypatch):
    assert "synthetic" in model.atlas.read_text("utf-8")
    phrases = {phrase for variant in model.concepts[0].variants for phrase in variant.phrases}
    assert {"red bird", "black bird", "bird swimming"} <= phrases
    assert not {"nice bird", "famous bird"} & phrases

    monkeypatch.setenv("SIGHTLORE_RUNTIME", "cpu-float")
    folder = find_checkpoint("owlvit", "owlvit", sightlore.Reporter()).folder
    in_float = sightlore.load(model.path, encoder=folder)
    right = 0
    for drawing in new_drawings(12):
        found = in_float.detect(drawing.image)
        overlaps = [iou(np.array([d.box]), np.array([drawing.xyxy]))[0, 0] > 0.7 for d in found]
        right += overlaps == ([True] if "bird" in drawing.figure else [])
    assert right >= 11


def test_ray_gives_the_same_index_though_a_worker_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr("sightlore.concepts.indexing.cluster.TASK_PHOTOS", 4)
    (photos := tmp_path / "photos").mkdir()
    (photos / "empty.jpg").touch()
    for k, drawing in enumerate(new_drawings(32)):
        drawing.image.save(photos / f"{k}.png")
    here = sightlore.index(photos, out=tmp_path / "here", fast=True)
    with loopback_cluster() as cluster:
        options = {"fast": True, "ray": cluster.address, "reporter": Saboteur(cluster)}
        there = sightlore.index(photos, out=tmp_path / "there", **options)
        assert len(cluster.worker_nodes) == 1
    assert (there.photos, there.encoded, there.unreadable) == (32, 32, 1)
    for photo in photos.glob("*.png"):
        assert Index(there.path).look(photo) == Index(here.path).look(photo) is not None


def test_dinov2_learns_with_no_box_and_no_word(model, tmp_path):
    photos = model.path.parent / "photos"
    unboxed = sightlore.learn(
        "bird", source=photos, out=tmp_path / "m", encoder="dinov2", fast=True
    )
    birds = [drawing for drawing in new_drawings(24) if "bird" in drawing.figure]
    best = [sightlore.load(unboxed.path).detect(birds[0].image, min_score=0)[0].box]
    best += [unboxed.detect(drawing.image, min_score=0)[0].box for drawing in birds[1:]]
    overlaps = iou(np.array(best), np.array([drawing.xyxy for drawing in birds])).diagonal()
    assert (overlaps > 0.5).mean() > 0.7
    for size in ((40, 40), (2000, 40)):
        assert len(unboxed.detect(Image.new("RGB", size, "grey"), min_score=0)) >= 20


def test_an_actions_onnx_nodes_match_its_arithmetic():
    photo, encoder = new_drawings(1)[0].image, open_encoder("owlvit", sightlore.Reporter())
    seen, rng = encoder.encode(open_picture(photo), streams=1), np.random.default_rng(0)
    actor, props = 3 + seen.objectness, encoder.queries(["ball", "bird"])
    judges = rng.normal(0, 0.1, (situations(seen, actor, props).shape[1] + 1, 3))
    graph = Graph(quantised=False)
    inputs = vars(seen) | {"overlap": iou(seen.boxes, seen.boxes), "actor": actor[:, None]}
    names = [graph.input(name, np.float32, value.shape) for name, value in inputs.items()]
    logits = add_acting_logits(graph, tuple(names[:3]), *names[3:], props, judges)
    session = open_session(graph.serialise({"logits": (logits, None)}), CPU_FLOAT, 1)
    (found,) = session.run(None, {name: np.float32(value) for name, value in inputs.items()})
    assert found[:, 0] == pytest.approx(acting_logits(seen, actor, props, judges), abs=0.02)


def test_a_downloaded_encoder_needs_no_hub(model, tmp_path, stand_in):
    new_drawings(1)[0].image.save(tmp_path / "a.png")
    hub = stand_in()
    command = [sys.executable, "-m", "sightlore", "detect", model.path, tmp_path / "a.png"]
    subprocess.run(command, env=os.environ | {"HF_ENDPOINT": hub.url}, check=True)
    assert not hub.requests


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(sightlore.SightloreError, match=r"lacks config\.json"):
        open_encoder(str(tmp_path), sightlore.Reporter())
