from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sightlore.common.targets import Targets
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.ensemble.settings import Tiling
from sightlore.concepts.records import Estimate
from sightlore.concepts.training.supervision import Outcomes, nested_pairs
from sightlore.concepts.tuning.augmentation import CROP, Crops
from sightlore.concepts.tuning.pseudo_labels import ABSENT, PRESENT, UNKNOWN, pseudo_label
from sightlore.concepts.tuning.relabelling import relabel
from sightlore.concepts.tuning.scenes import choose_tiling, cut_scenes
from sightlore.concepts.tuning.validation import (
    MIDDLE,
    calibrate,
    choose_stretch,
    choose_threshold,
    hold_out,
)
from sightlore.media.images import held_picture

NONE = np.empty((0, 4))


def targets(boxes, labels=None, complete=True, rejected=NONE):
    labels = np.zeros(len(boxes), int) if labels is None else np.array(labels)
    rejected = np.array(rejected).reshape(-1, 4)
    return Targets(
        np.array(boxes).reshape(-1, 4),
        labels,
        NONE,
        rejected,
        np.zeros(len(rejected), int),
        complete,
    )


@pytest.fixture(scope="module")
def scene_of(tmp_path_factory):
    """Of a black photo with a red square at the box below."""
    image = Image.new("RGB", (400, 300))
    image.paste("red", (100, 60, 160, 120))
    image.save(path := tmp_path_factory.mktemp("scene") / "a.png")
    tiling = choose_tiling([targets(SQUARE)], [image.size])
    return lambda known: next(cut_scenes(path, image.size, 0, known, tiling, 1))


SQUARE = [[0.25, 0.2, 0.4, 0.4]]


@pytest.mark.parametrize(
    ("photo", "pixels", "tiled"),
    [
        ((640, 480), 200, False),
        ((640, 480), 25, False),
        ((4000, 3000), 40, True),
        ((800, 800), 8, True),
    ],
)
def test_small_objects_get_more_resolution_and_then_tiles(photo, pixels, tiled):
    tiling = choose_tiling([targets([[0, 0, pixels / photo[0], pixels / photo[1]]])], [photo])
    assert (tiling.across > 1) is tiled
    assert 20 <= pixels * tiling.across * tiling.side / photo[0] <= 80


@given(st.integers(0, 10_000))
def test_boxes_follow_their_objects_through_augmentation(scene_of, seed):
    pixels, known = Crops([scene_of(targets(SQUARE))], [], 320).draw(np.random.default_rng(seed))
    red, covered = pixels[..., 0].astype(int) - pixels[..., 1] > 50, np.zeros((CROP, CROP), bool)
    for k, box in enumerate(np.vstack([known.boxes, known.ignored])):
        x0, y0, x1, y1 = (box * CROP).round().astype(int)
        covered[y0:y1, x0:x1] = True
        assert k >= len(known.boxes) or red[y0:y1, x0:x1].mean() > 0.35
    assert (red & ~covered).sum() <= 0.1 * red.sum() + 20


def test_concepts_nest_where_a_person_boxed_both_together():
    box, hat = [0.2, 0.2, 0.6, 0.9], [0.3, 0.2, 0.5, 0.3]
    pairs = nested_pairs([targets([box, box, hat], [0, 1, 2])], 3)
    assert pairs == [[True, True, False], [True, True, False], [False, False, True]]


def test_a_rare_concept_is_never_held_out_whole(scene_of):
    scenes = [scene_of(targets(SQUARE, [k == 0])) for k in np.arange(8)]
    held = hold_out(scenes, 2)
    assert len(held) == 2 and not any(each is scenes[0] for each in held)
    assert hold_out([scene_of(targets(SQUARE, complete=False))] * 8, 1) == []


def test_guesses_yield_to_what_a_person_said(scene_of):
    wrong, sure, doubtful = [0.5, 0.5, 0.6, 0.6], [0.7, 0.7, 0.8, 0.8], [0, 0.8, 0.1, 0.9]
    scene = scene_of(targets(SQUARE, complete=False, rejected=wrong))
    found = Labelled(
        np.array([*SQUARE, wrong, sure, doubtful]), np.array([0.9, 0.9, 0.9, 0.3]), np.zeros(4, int)
    )
    (guessed,) = pseudo_label([scene], [found], np.array([[UNKNOWN]]), 0)
    assert guessed.targets.boxes == pytest.approx(np.array([*SQUARE, sure]))
    assert guessed.targets.ignored == pytest.approx(np.array([doubtful]))
    assert len(pseudo_label([scene], [found], np.array([[ABSENT]]), 0)[0].targets.boxes) == 1


@pytest.mark.parametrize(
    ("tag", "usual_count", "sure"), [(UNKNOWN, 0, 0), (PRESENT, 0, 1), (UNKNOWN, 3, 2)]
)
def test_a_timid_ensemble_is_believed_as_far_as_tags_and_counts_go(
    scene_of, tag, usual_count, sure
):
    boxes = np.array([[0.1 * k, 0, 0.1 * k + 0.1, 0.1] for k in range(3)])
    bold, timid = (
        Labelled(boxes, np.array(s), np.zeros(3, int)) for s in ([0.9, 0.8, 0.01], [0.4, 0.3, 0.05])
    )
    scenes = [scene_of(targets([], complete=False))] * 4
    guessed = pseudo_label(scenes, [timid, bold, bold, bold], np.array([[tag]]), usual_count)
    assert len(guessed[0].targets.boxes) == sure


def test_calibration_follows_many_boxes_and_not_a_few():
    def middle(count):
        scores = np.tile([0.15, 0.03], count)
        return calibrate([Outcomes(scores, (scores > 0.1).astype(float), count, True)])[0]

    assert abs(middle(1) - MIDDLE) < 0.1
    assert middle(200) < np.log(0.15 / 0.85)


@pytest.mark.parametrize(
    ("f1", "usual_count", "threshold"),
    [(0.4, 3, 0.35), (0.4, 0, 0.6), (0.4, 50, 0.25), (0.9, 50, 0.45)],
)
def test_the_threshold_gives_the_usual_count_within_bounds(f1, usual_count, threshold):
    scores = np.array([0.9, 0.5, 0.4, 0.35, 0.1])
    tile = Labelled(np.zeros((5, 4)), scores, np.zeros(5, int))
    assert choose_threshold(f1, [tile, tile], usual_count) == threshold


def test_newly_checked_photos_move_an_estimate_and_old_ones_fade():
    right = Outcomes(np.full(40, 0.9), np.ones(40), 40, True)
    assert right.after(Estimate(0.5, 0.5, 40)) == Estimate(0.75, 0.75, 80)
    assert right.after(Estimate(0.5, 0.5, 4000)) == Estimate(0.75, 0.75, 80)
    assert right.after(None) == Estimate(1, 1, 40)
    assert Outcomes.joined([]).after(earlier := Estimate(0.5, 0.5, 400)) == earlier


def test_boxes_that_are_too_small_are_stretched_once_enough_show_it():
    corners = np.random.default_rng(0).uniform(0, 0.9, (300, 1, 2))
    true = [np.hstack([each, each + 0.1]) for each in corners]
    scenes = [SimpleNamespace(targets=replace(Targets.none(), boxes=each)) for each in true]
    found = [Labelled(t + 0.01 * np.array([1, 1, -1, -1]), np.ones(1), np.zeros(1)) for t in true]
    assert choose_stretch(found, scenes) == pytest.approx(1.25, abs=0.01)
    assert choose_stretch(found[:1], scenes[:1]) < 1.03 and choose_stretch([], []) == 1


@pytest.mark.parametrize(("opinion_is_good", "labels"), [(True, [0, 1] * 10), (False, [0] * 20)])
def test_a_second_opinion_renames_boxes_unless_the_tags_belie_it(
    scene_of, monkeypatch, opinion_is_good, labels
):
    """The ensemble calls everything 0. Each photo is tagged with 0 and 1, and not with 2."""
    scenes = [replace(scene_of(targets([])), photo=k) for k in range(20)]
    found = [Labelled(np.array(SQUARE), np.array([0.9]), np.array([0]))] * 20
    tags = np.tile([PRESENT, PRESENT, ABSENT], (20, 1))

    def ask(run, photos, *_):
        return 0.1 * np.eye(3)[photos % (2 if opinion_is_good else 3)]

    monkeypatch.setattr("sightlore.concepts.tuning.relabelling.ask", ask)
    renamed = relabel(scenes, found, "abc", np.arange(3), tags, None)
    assert Labelled.joined(renamed).labels.tolist() == labels


def test_a_photo_is_decoded_once_for_all_of_its_tiles_and_only_when_needed(tmp_path, monkeypatch):
    Image.linear_gradient("L").convert("RGB").save(path := tmp_path / "a.png")
    decoded = []
    monkeypatch.setattr(
        "sightlore.concepts.tuning.scenes.held_picture",
        lambda path: decoded.append(path) or held_picture(path),
    )
    scenes = list(cut_scenes(path, (256, 256), 0, targets([]), Tiling(256, 2, 0.1, 256), 99))
    assert len(scenes) > 3 and not decoded
    for scene in scenes:
        assert scene.image.getpixel((0, 0))[0] == pytest.approx(scene.tile[1], abs=1)
    assert decoded == [path]
