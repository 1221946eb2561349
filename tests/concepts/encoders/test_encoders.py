"""With the real encoders."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from real_encoders import QUIET, new_drawings, real_encoder
from skimage import data

import sightlore
from sightlore.common.boxes import iou
from sightlore.common.hub import REVISIONS
from sightlore.concepts.features.encoder import Proposals
from sightlore.concepts.features.extraction import encode_photo
from sightlore.media.images import open_picture
from sightlore.pretrained.checkpoint import find_checkpoint
from sightlore.pretrained.transformer import spreading_rotation

pytestmark = pytest.mark.usefixtures("real_cache")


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
    encoder = real_encoder()
    regions = encode_photo(photo, encoder, 1).regions
    best = regions.boxes[regions.logits(encoder.queries(["bird"])[0]).argmax()] * (size * 2)
    true = np.array(drawing.xyxy) * side / 224 + (left, top) * 2
    assert iou(best[None], true[None])[0, 0] > 0.7


def test_demo_learns_a_model_that_works_on_another_runtime(demo_model, monkeypatch):
    assert "synthetic" in demo_model.atlas.read_text("utf-8")
    phrases = {phrase for variant in demo_model.concepts[0].variants for phrase in variant.phrases}
    assert {"red bird", "black bird", "bird swimming"} <= phrases
    assert not {"nice bird", "famous bird"} & phrases

    monkeypatch.setenv("SIGHTLORE_RUNTIME", "cpu-float")
    folder = find_checkpoint("owlvit", QUIET).folder
    in_float = sightlore.load(demo_model.path, encoder=folder)
    right = 0
    for drawing in new_drawings(24):
        found = in_float.detect(drawing.image)
        overlaps = [iou(np.array([d.box]), np.array([drawing.xyxy]))[0, 0] > 0.7 for d in found]
        right += overlaps == ([True] if "bird" in drawing.figure else [])
    assert right >= 20


def test_dinov2_learns_with_no_box_and_no_word(demo_model, tmp_path):
    photos = demo_model.path.parent / "photos"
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


@pytest.mark.parametrize(("proposer", "describer"), [("owlvit", "dinov2"), ("dinov2", "owlvit")])
def test_one_encoder_describes_the_boxes_of_another(proposer, describer):
    """Among them are the describer's own boxes, whose features must come out much as before."""
    picture = open_picture(Image.fromarray(data.astronaut()))
    foreign = real_encoder(proposer).encode(picture, streams=1).propose().boxes
    feature_map = real_encoder(describer).encode(picture, streams=1)
    own = feature_map.describe(feature_map.propose())
    both = feature_map.describe(Proposals(np.vstack([own.boxes, foreign])))
    assert (both.boxes[len(own.boxes) :] == foreign).all()
    assert np.isfinite(both.features.matrix).all()
    cosines = both.features[: len(own.boxes)].appearance @ own.features.appearance.T
    assert (cosines.argmax(axis=1) == np.arange(len(cosines))).mean() > 0.8


def test_a_process_holds_one_encoder_for_each_name_and_speed(demo_model):
    usual, fast = real_encoder(), real_encoder(fast=True)
    assert sightlore.load(demo_model.path).encoder is demo_model.encoder is usual
    assert fast is real_encoder(fast=True) is not usual
    assert fast.network.session(1, QUIET) is usual.network.session(1, QUIET)


def test_the_hub_is_asked_for_the_pinned_revision(stand_in, tmp_path):
    hub = stand_in()
    settings = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "sightlore", "demo", "--out", tmp_path / "demo"]
    assert subprocess.run(command, env=os.environ | settings, capture_output=True).returncode == 1
    assert hub.asked(
        f"/google/owlvit-base-patch32/resolve/{REVISIONS['google/owlvit-base-patch32']}/"
    )


def test_a_downloaded_encoder_needs_no_hub(demo_model, tmp_path, stand_in):
    new_drawings(1)[0].image.save(tmp_path / "a.png")
    hub = stand_in()
    command = [sys.executable, "-m", "sightlore", "detect", demo_model.path, tmp_path / "a.png"]
    subprocess.run(command, env=os.environ | {"HF_ENDPOINT": hub.url}, check=True)
    assert not hub.requests


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(sightlore.SightloreError, match=r"lacks config\.json"):
        real_encoder(str(tmp_path))
