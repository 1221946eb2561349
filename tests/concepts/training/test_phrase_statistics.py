import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightlore.concepts.training.merging import ALIKE, cover, lookalike_edges
from sightlore.concepts.training.pruning import keep_visual
from sightlore.concepts.training.ridge import Ridge


def descriptions(rng, count=400):
    return rng.normal(size=(count, 40)).astype(np.float32)


def test_hundreds_of_random_phrases_all_go_and_a_real_one_stays():
    rng = np.random.default_rng(0)
    looks = descriptions(rng)
    members = rng.random((400, 600)) < rng.uniform(0.03, 0.2, 600)
    members[:, 0] = looks[:, 0] > 1
    visual, dropped = keep_visual([str(k) for k in range(600)], members, Ridge(looks, 20))
    assert [phrase.text for phrase in visual] == ["0"]
    assert len(dropped) == 599


def test_held_out_scores_match_a_fit_without_that_photo():
    rng = np.random.default_rng(1)
    looks = descriptions(rng, 300)
    labels = (looks[:, :1] + rng.normal(size=(300, 1)) > 0).astype(np.float32)
    expected = Ridge(looks[1:], 20).classifiers(labels[1:])(looks[0])
    assert Ridge(looks, 20).held_out(labels)[0] == pytest.approx(expected, abs=0.01)


def test_overlap_is_not_likeness_and_likeness_needs_no_overlap():
    rng = np.random.default_rng(2)
    looks = descriptions(rng, 900)
    shared = np.arange(900) < 200
    looks[shared, :2] += 3
    dark, wet = looks[:, 0] > 1.3, looks[:, 1] > 1.3
    odd = np.arange(900) % 2 == 1
    members = np.stack([dark, wet, dark & odd, dark & ~odd], axis=1)
    edges = lookalike_edges(Ridge(looks, 20).held_out(members.astype(np.float32)), members)
    assert (dark & wet).sum() > 0.6 * dark.sum()
    assert edges[0, 1] * edges[1, 0] < ALIKE**2
    assert edges[2, 3] * edges[3, 2] > ALIKE**2


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(0, 12))
def test_cover_makes_disjoint_groups_of_lookalikes_within_budget(seed, count, budget):
    rng = np.random.default_rng(seed)
    edges = np.maximum(rng.random((count, count)) ** 0.4, np.eye(count))
    groups = cover(rng.random(count), edges, budget)
    nodes = [node for group in groups for node in group]
    assert len(groups) <= budget
    assert len(nodes) == len(set(nodes))
    assert len(groups) == budget or len(nodes) == count
    assert all(edges[g[0], n] * edges[n, g[0]] >= ALIKE**2 for g in groups for n in g)
