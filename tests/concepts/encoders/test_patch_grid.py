import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sightlore.concepts.encoders.owlvit.encoder import FAST_PATCH_SHARES, PATCH_SHARES, patch_grid


@given(
    st.integers(1, 20_000),
    st.integers(1, 20_000),
    st.sampled_from([PATCH_SHARES, FAST_PATCH_SHARES]),
)
def test_any_photo_fits_the_grid(width, height, shares):
    columns, rows = patch_grid(np.array([width, height]), 32, 24, shares)
    assert max(columns, rows) <= 24
    assert 100 <= columns * rows <= 460
    assert patch_grid(np.array([height, width]), 32, 24, shares).tolist() == [rows, columns]
