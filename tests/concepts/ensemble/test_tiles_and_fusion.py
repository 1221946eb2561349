import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sightlore.common.boxes import area, iou
from sightlore.concepts.ensemble.fusion import Candidates, Labelled, decide, fuse
from sightlore.concepts.ensemble.settings import EnsembleSettings, Tiling
from sightlore.concepts.ensemble.tiles import TileGrid


@settings(max_examples=25)
@given(st.integers(300, 4000), st.integers(300, 3000), st.integers(400, 1200), st.integers(0, 99))
def test_each_of_hundreds_of_objects_is_found_once_across_tiles(width, height, length, seed):
    """The detector here is perfect but for a pixel or two, and also boxes what an edge cuts."""
    rng, size = np.random.default_rng(seed), np.array([width, height], float)
    corners = np.mgrid[: width - 60 : 130, : height - 60 : 130].reshape(2, -1).T + rng.uniform(
        0, 20, 2
    )
    true = np.hstack([corners, corners + 40])

    def in_tile(tile):
        low, high = np.tile(tile[:2], 2), np.tile(tile[2:], 2)
        boxes = ((true + rng.uniform(-2, 2, true.shape)).clip(low, high) - low) / (high - low)
        boxes = boxes[area(boxes) > 0]
        return Labelled(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int))

    found = TileGrid(size, np.array(float(length)), 1.3 * 40 / length + 0.02).detect(in_tile)
    boxes = found.boxes[found.scores > 0] * np.tile(size, 2)
    assert len(boxes) == len(true)
    assert iou(true, boxes).max(axis=1).min() > 0.7


def candidates(*rows):
    return Candidates(*np.split(np.array(rows, np.float32), [4], axis=1))


def test_members_that_agree_outscore_one_alone():
    here, near, there = [0.1, 0.1, 0.3, 0.3], [0.11, 0.1, 0.31, 0.3], [0.6, 0.6, 0.9, 0.9]
    members = {"a": candidates([*here, 0.6], [*there, 0.8]), "b": candidates([*near, 0.6])}
    found = fuse(members, {"a": [0.5], "b": [0.5]})
    assert found.scores[found.scores > 0] == pytest.approx([0.6, 0.4])
    assert found.boxes[0] == pytest.approx([0.105, 0.1, 0.305, 0.3])


@pytest.mark.parametrize(("nested", "above"), [(False, [True, False, True]), (True, [True] * 3)])
def test_concepts_compete_for_a_box_unless_they_nest(nested, above):
    card, corner = [0.1, 0.1, 0.5, 0.7], [0.1, 0.1, 0.2, 0.2]
    found = Labelled(np.array([card, card, corner]), np.array([0.9, 0.8, 0.8]), np.array([0, 1, 1]))
    pairs = [[True, nested], [nested, True]]
    decided = decide(
        found, EnsembleSettings([0, 1], Tiling(256, 1, 0.1, 500), {}, 1, [0, 0], pairs)
    )
    assert (decided.scores >= 0.5).tolist() == above
