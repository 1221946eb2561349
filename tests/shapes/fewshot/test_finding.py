import json

import numpy as np
import pytest
from drawings import class_folders, symbol
from PIL import Image, ImageDraw

from sightlore import Reporter, fewshot
from sightlore.common.boxes import iou
from sightlore.shapes.pages.clutter import ink_box
from sightlore.shapes.pages.flattening import darkness
from sightlore.shapes.pages.synthesis import Pages

PLACES = {"triangle": (60, 50), "ladder": (290, 170)}


def page():
    """Squared paper in poor light, with writing and a line from one symbol to the other."""
    image = Image.new("RGB", (416, 288), "white")
    for name, place in PLACES.items():
        image.paste(symbol(name, 9, (60, 60), (5, 5, 50), 2), place)
    pen = ImageDraw.Draw(image)
    pen.line((106, 80, 200, 80, 200, 200, 302, 200), "black", 2)
    pen.text((220, 40), "send the order", "black", font_size=18)
    y, x = np.mgrid[:288, :416]
    light = (1 - 0.3 * x / 416) * np.where((x % 20 == 0) | (y % 20 == 0), 0.8, 1)
    return Image.fromarray(np.uint8(np.asarray(image) * light[..., None]))


def test_find_trains_once_boxes_and_draws_and_add_makes_it_learn_again(run, tmp_path, monkeypatch):
    for name, value in (("LEAST_STEPS", 50), ("FIRST_SIDE", 416), ("defaults.FINDER_SECONDS", 0)):
        monkeypatch.setattr(f"sightlore.shapes.pages.detector.{name}", value)
    model, examples = tmp_path / "model", class_folders(tmp_path / "examples", list(PLACES), 2)
    fewshot.fit(examples, out=model)
    page().save(file := tmp_path / "page.png")
    assert run("fewshot", "find", model, tmp_path / "absent.png")[0]
    assert not fewshot.load(model).detector

    find = "fewshot", "find", model, file, "--json", "--min-score", 0
    _, out, errors = run(*find, "--draw", tmp_path / "drawn")
    found = json.loads(out)
    assert "Learning to find" in errors and (found["width"], found["height"]) == (416, 288)
    for name, (x, y) in PLACES.items():
        own = [each["box"] for each in found["detections"] if each["concept"] == name]
        assert (
            len(own) >= 20
            and iou(np.array(own[:1]), np.array([[x + 5, y + 5, x + 55, y + 55]])) > 0.4
        )
    assert Image.open(tmp_path / "drawn/page-boxes.jpg").size == (416, 288)
    assert run(*find)[1:] == (out, "")
    assert fewshot.load(model).find(Image.new("L", (1, 3), 255)) == []

    more = class_folders(tmp_path / "more", ["zed"])
    assert not fewshot.add(model, more, reporter=Reporter(quiet=True)).detector


def test_paper_and_light_are_divided_out_of_chalk_too():
    ink = np.asarray(page().convert("L")) < 20
    for colours in (np.asarray(page()), 255 - np.asarray(page())):
        assert np.mean((darkness(colours) > 0.6) == ink) > 0.995


def test_made_up_pages_have_ink_to_the_edges_of_every_box():
    inks = [255 - np.asarray(symbol(name, mode="L"))[18:82, 18:82] for name in PLACES]
    pages, rng = (
        Pages([*inks, np.full((40, 1), 255, np.uint8)], np.arange(3)),
        np.random.default_rng(0),
    )
    fits = []
    for _ in range(20):
        drawn, targets = pages.draw(192, rng)
        assert drawn.shape == (192, 192) and 0 <= drawn.min() < drawn.max() <= 1
        for x0, y0, x1, y1 in np.rint(192 * targets.boxes[targets.labels < 2]).astype(int):
            inside = drawn[y0:y1, x0:x1]
            fits.append(
                iou(ink_box(inside > inside.max() / 2)[None], np.array([[0, 0, x1 - x0, y1 - y0]]))
            )
    assert np.median(fits) == pytest.approx(1, abs=0.15)
