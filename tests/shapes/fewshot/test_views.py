import numpy as np
from PIL import Image, ImageDraw

from sightlore.shapes.fewshot.views import View


def test_outlines_are_hollow_and_edges_show_colours_inside():
    icon = Image.new("RGB", (120, 120), "white")
    ImageDraw.Draw(icon).circle((60, 60), 50, "red")
    ImageDraw.Draw(icon).circle((60, 60), 15, "blue")
    outline, edges = (View(kind, 64)(icon) for kind in ("outline", "edges"))
    assert set(np.unique(edges)) == {0, 1}
    assert outline.any() and not outline[20:44, 20:44].any()
    assert edges[20:44, 20:44].sum() > 30
