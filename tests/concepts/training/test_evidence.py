from types import SimpleNamespace

import numpy as np
import pytest

from sightlore.concepts.training.evidence import Evidence
from sightlore.concepts.training.supervision import Outcomes
from sightlore.concepts.training.tuning_need import choose_tuned

# The scores of three true boxes and of two wrong ones, and how well the regions fit.
KINDS = {
    "good": ([0.9, 0.9, 0.9, 0.1, 0.1], 0.95),
    "timid": ([0.3, 0.3, 0.3, 0.1, 0.1], 0.95),
    "confused": ([0.6, 0.6, 0.6, 0.9, 0.9], 0.95),
    "loose": ([0.3, 0.3, 0.3, 0.1, 0.1], 0.6),
}


def evidence_of(kinds, complete, known):
    right, grounding = np.array([1, 1, 1, 0, 0]), SimpleNamespace(word_trusted=known)
    return [
        Evidence(grounding, Outcomes(np.array(scores), right, 3, complete), fit=fit)
        for scores, fit in map(KINDS.get, kinds.split())
    ]


def test_known_words_that_rank_the_boxes_well_are_left_alone():
    assert choose_tuned(evidence_of("good timid", complete=True, known=True)) == []
    assert choose_tuned(evidence_of("confused confused", complete=True, known=True)) == [0, 1]


@pytest.mark.parametrize(
    ("kinds", "complete", "tuned"),
    [
        ("good good", True, []),
        ("good timid", True, [0, 1]),
        ("timid", False, []),
        ("good timid confused", False, []),
        ("good timid loose", False, [2]),
        ("good confused confused", False, [0, 1, 2]),
    ],
)
def test_what_is_tuned(kinds, complete, tuned):
    evidence = evidence_of(kinds, complete, known=False)
    assert choose_tuned([*evidence, Evidence(None)]) == tuned
