import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightlore.shapes import polygons
from sightlore.shapes.tangram import geometry
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.recording import Recording
from sightlore.shapes.tangram.solution import render

seeds = st.integers(0, 2**32)


def test_the_tans_have_their_areas():
    assert polygons.signed_area(geometry.TANS) == pytest.approx([100, 100, 200, 200, 200, 400, 400])
    assert polygons.signed_area(geometry.mirrored(3)) == pytest.approx(200)


@given(seeds)
def test_a_generated_figure_is_whole_and_its_traces_are_valid(seed):
    rng = np.random.default_rng(seed)
    solution = generate_solution(rng)
    steps = np.stack(solution.trace("disorder", rng))
    assert geometry.are_tans(steps)
    assert not any(polygons.overlapping(step).any() for step in steps)
    assert Recording(None, None, steps).solved
    assert Recording(None, None, steps).solution().order == solution.order
    assert ((np.diff(steps, axis=0) != 0).any(axis=(2, 3)).sum(axis=1) == 1).all()
    assert render(solution.layout, 400).mean() / 255 == pytest.approx(0.16, abs=0.008)
    assert [len(step) for step in solution.trace("fragment", rng)] == [1, 2, 3, 4, 5, 6, 7]
