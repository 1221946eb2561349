import numpy as np
from PIL import Image

from sightlore import Detection, Part, draw


def test_a_crowd_stays_visible_and_its_concepts_differ_in_colour():
    names = ["red blood cell", "white blood cell"]
    crowd = [
        Detection(names[k % 2], names[k % 2], 0.9, (x, y, x + 80, y + 80))
        for k, (x, y) in enumerate(100 * np.argwhere(np.ones((20, 20))) + 10)
    ]
    pixels = np.array(draw(Image.new("RGB", (2000, 2000), "white"), crowd))
    assert (pixels == 255).all(axis=2).mean() > 0.7
    assert len({(255, 255, 255), tuple(pixels[50, 10]), tuple(pixels[150, 10])}) == 3


def test_a_part_is_dashed_and_a_label_keeps_off_its_object():
    found = Detection(
        "dog", "dog", 0.9, (20, 0, 180, 100), parts=(Part("head", 1, (40, 40, 99, 80)),)
    )
    drawn = np.array(draw(Image.new("RGB", (200, 200), "black"), [found])).any(axis=2)
    assert 0.4 < drawn[40, 40:99].mean() < 0.8
    assert not drawn[4:38, 24:176].any()
    assert drawn[102:112, 20:40].mean() > 0.5
