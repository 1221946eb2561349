from dataclasses import replace

import numpy as np
import pytest
from onnx_files import run_onnx
from PIL import Image
from real_encoders import QUIET, new_drawings

import sightlore
from sightlore.common.boxes import iou
from sightlore.concepts import storage
from sightlore.concepts.detection.actions import ActionHead, action_features
from sightlore.concepts.detection.distinctions import DistinctionHead, distinction_features
from sightlore.concepts.features.extraction import encode_photo
from sightlore.concepts.features.linear import Linear


def side_by_side(figures):
    """At the size of its grid of patches, so that no resampling blurs the comparison."""
    drawings, photo = new_drawings(60), Image.new("RGB", (224 * len(figures), 224))
    for k, figure in enumerate(figures):
        photo.paste(next(d.image for d in drawings if d.figure == figure), (224 * k, 0))
    return photo.resize((672, 672))


def matched_with_detect(model, photos, folder):
    """Each photo's concepts, once the file is shown to give what `detect` does."""
    file = sightlore.export(model.path, "onnx", folder / "model.onnx")
    concepts = []
    for photo, (boxes, scores, labels) in zip(photos, run_onnx(file, photos, folder), strict=True):
        expected = model.detect(photo)
        assert len(boxes) == len(expected)
        assert scores == sorted(scores, reverse=True)
        for each in expected:
            fits = iou(np.array([each.box]), np.array(boxes))[0]
            k = (fits * [concept == each.concept for concept, _ in labels]).argmax()
            assert fits[k] > 0.97
            assert (labels[k], scores[k]) == (
                [each.concept, each.variant],
                pytest.approx(each.score, abs=0.05),
            )
        concepts.append({concept for concept, _ in labels})
    return concepts


def test_one_concept_in_photos_of_any_size(demo_model, tmp_path):
    birds = [drawing.image for drawing in new_drawings(12) if "bird" in drawing.figure]
    pair, blank = side_by_side(["standing bird", "flying bird"]), Image.new("RGB", (90, 40), "grey")
    photos = [birds[2], birds[3].resize((900, 1100)), pair, blank]
    assert matched_with_detect(demo_model, photos, tmp_path) == [{"bird"}] * 3 + [set()]


def test_several_concepts(demo_model, tmp_path):
    photos = demo_model.path.parent / "photos"
    model = sightlore.learn(["boat", "bird"], source=photos, out=tmp_path / "m")
    assert len(model.concepts[1].variants) > 1
    scenes = [["standing bird"], ["boat"], ["boat", "flying bird"]]
    found = matched_with_detect(model, list(map(side_by_side, scenes)), tmp_path)
    assert found == [{"bird"}, {"boat"}, {"bird", "boat"}]


def test_an_action(demo_model, tmp_path):
    """Its head is made up, so that every block of its features counts."""
    encoder = demo_model.encoder
    photo = side_by_side(["standing bird", "flying bird"])
    regions, props = encode_photo(photo, encoder, 1).regions, encoder.queries(["ball", "bird"])
    width = np.hstack(action_features(regions, regions.features.objectness, props)).shape[1]
    weights = np.random.default_rng(0).normal(0, 0.02, (width, 3))
    action = ActionHead(props, Linear(weights, np.array([2.0, 0.0, -1.0])), 0.1 * props[0])
    stored = storage.read(demo_model.path)
    stored = replace(stored, detectors=[replace(stored.detectors[0], qualifier=action)])
    storage.save(stored, {}, "", tmp_path / "m", QUIET)
    model = sightlore.load(tmp_path / "m")
    assert matched_with_detect(model, [photo], tmp_path) == [{"bird"}]
    assert model.detect(photo)[0].score < demo_model.detect(photo)[0].score - 0.05


def test_a_distinction_with_look_alikes(demo_model, tmp_path):
    encoder, photo = demo_model.encoder, side_by_side(["standing bird", "flying bird"])
    regions, nouns = (
        encode_photo(photo, encoder, 1).regions,
        encoder.queries(["beak", "fish", "bird"]),
    )
    width = distinction_features(regions, nouns[0]).shape[1]
    weights = np.append(np.random.default_rng(0).normal(0, 0.02, width - 1), 0.2)
    stored = storage.read(demo_model.path)
    detector = replace(
        stored.detectors[0],
        qualifier=DistinctionHead(nouns[0], Linear(weights, np.array(2.5))),
        look_alikes=nouns[:2] - nouns[2:],
    )
    storage.save(replace(stored, detectors=[detector]), {}, "", tmp_path / "m", QUIET)
    model = sightlore.load(tmp_path / "m")
    assert matched_with_detect(model, [photo], tmp_path) == [{"bird"}]
    assert model.detect(photo)[0].score < demo_model.detect(photo)[0].score - 0.05
