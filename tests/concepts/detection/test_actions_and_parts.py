"""Actions, kinds of variant, labels and parts."""

import numpy as np
import pytest
from blocks import KINDS, STYLES, paint

import sightlore
from sightlore.concepts.detection.parts import assign_parts
from sightlore.concepts.detection.suppression import Overlaps, suppress_duplicates
from sightlore.concepts.text.kinds import kind_of
from sightlore.concepts.text.words import Term


@pytest.mark.parametrize(
    ("phrase", "kind"),
    [
        ("black dog", "attribute"),
        ("dog swimming", "action"),
        ("terrier dog", "type"),
        ("dog head", "part"),
        ("dog in snow", "interaction"),
    ],
)
def test_kinds(phrase, kind):
    assert kind_of(Term.parse("dog"), phrase) == kind


def test_an_action_boxes_the_actor_and_is_told_by_what_is_near(encoder, tmp_path):
    def scene(rng, other):
        """The other thing lies against the dog."""
        photo, [(x0, y0, x1, y1)] = paint(rng, [("dog", rng.choice(STYLES))])
        if other:
            photo.paste((KINDS.index(other) * 60, 0, 255), (x0 + 8, y1 - 10, x1 - 8, y1 + 3))
        return photo, (x0, y0, x1, y1)

    actions, rng = (
        {"cat": "dog chasing a cat", "car": "dog driving a car"},
        np.random.default_rng(0),
    )
    for k, other in enumerate([*actions, None] * 30):
        (folder := tmp_path / "photos" / actions.get(other, "dog")).mkdir(
            parents=True, exist_ok=True
        )
        scene(rng, other)[0].save(folder / f"{k}.png")
    model = sightlore.learn(list(actions.values()), source=tmp_path / "photos", out=tmp_path / "m")
    for other in [*actions, None] * 3:
        photo, box = scene(rng, other)
        found = [(d.concept, d.box) for d in model.detect(photo)]
        assert found == ([(actions[other], pytest.approx(box, abs=2))] if other else [])


def test_a_detection_carries_its_labels(model):
    (found,) = model.detect(paint(np.random.default_rng(5), [("dog", "spotted")])[0])
    assert [label.name for label in found.labels] == [found.variant] == ["spotted dog"]


def test_a_part_goes_to_the_smallest_object_with_room_for_it():
    wholes = np.array([[0, 0, 1, 1], [0.5, 0.5, 1, 1]])
    heads = np.array(
        [[0.6, 0.5, 0.7, 0.6], [0.61, 0.5, 0.7, 0.6], [0.1, 0, 0.3, 0.2], [0.4, 0, 0.6, 0.2]]
    )
    scores = np.array([[0.9], [0.8], [0.7], [0.6]])
    assert assign_parts(heads, scores, np.array([1]), wholes, 0.5) == [[(0, 2)], [(0, 0)]]


def test_a_part_or_a_companion_is_no_second_object():
    boxes, logits = np.array([[0.2, 0.3, 0.9, 1], [0.4, 0, 0.6, 0.6]]), np.array([4.0, 3.0])
    assert (suppress_duplicates(Overlaps.of(boxes), logits)[1] > 0).tolist() == [True, True]
    rider = np.array([False, True])
    assert (suppress_duplicates(Overlaps.of(boxes), logits, rider)[1] > 0).tolist() == [True, False]
