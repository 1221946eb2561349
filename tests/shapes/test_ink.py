import numpy as np
from PIL import Image, ImageDraw

from sightlore.shapes.ink import read_ink


def test_an_icon_that_reaches_its_edges_is_not_taken_for_rough_paper():
    icon = Image.new("RGB", (64, 64), "white")
    for k, colour in enumerate(["navy", "gold", "black", "red"] * 2):
        ImageDraw.Draw(icon).rectangle(
            (8 * k, 12 * (k in (0, 7)), 8 * k + 7, 63 - 12 * (k in (0, 7))), colour
        )
    assert np.array_equal(read_ink(icon) > 0.5, np.asarray(icon.convert("L")) < 255)
