import numpy as np
import pytest
from PIL import Image, ImageDraw

from sightlore import SightloreError
from sightlore.shapes.ink import read_ink, read_strokes


def test_an_icon_that_reaches_its_edges_is_not_taken_for_rough_paper():
    icon = Image.new("RGB", (64, 64), "white")
    for k, colour in enumerate(["navy", "gold", "black", "red"] * 2):
        ImageDraw.Draw(icon).rectangle(
            (8 * k, 12 * (k in (0, 7)), 8 * k + 7, 63 - 12 * (k in (0, 7))), colour
        )
    assert np.array_equal(read_ink(icon) > 0.5, np.asarray(icon.convert("L")) < 255)


@pytest.mark.parametrize("seed", range(12))
def test_bare_paper_is_blank_and_a_ring_that_fills_it_is_not_however_dim(seed):
    rng = np.random.default_rng(seed)
    side, level = int(rng.integers(30, 200)), rng.uniform(25, 220)
    light = level * np.linspace(0.85, 1, side) + rng.normal(0, level / 80, (side, side))
    with pytest.raises(SightloreError, match="it is blank"):
        read_strokes(np.uint8(light))
    ring = Image.new("1", (side, side))
    ImageDraw.Draw(ring).ellipse((0, 0, side - 1, side - 1), None, 1, side // 8)
    found = read_strokes(np.uint8(light * np.where(ring, 0.6, 1))) > 0.5
    assert (found == np.asarray(ring)).mean() > 0.97
