import json

import numpy as np
import pytest
from drawings import shirt, symbol
from PIL import Image
from places import SHARED, needs_data
from skimage import data

from sightlore import SightloreError, progress


def test_the_shipped_model_folds_the_sleeves_in_first():
    plan = progress.load().fold(shirt(3))
    assert {(fold.axis, fold.line) for fold in plan.folds[:2]} == {("column", 28), ("column", 56)}
    assert plan.folds[2].axis == "row" and plan.states[-1].sum() < 0.5 * plan.states[0].sum()


@pytest.mark.parametrize("photo", [data.chelsea, data.coffee])
def test_a_photo_of_something_else_is_refused(real_cache, photo):
    with pytest.raises(SightloreError, match="Photograph one whole garment"):
        progress.load().fold(photo())


def test_a_line_drawing_is_no_garment():
    with pytest.raises(SightloreError, match="no filled silhouette"):
        progress.load().fold(symbol("ladder"))


@needs_data
def test_a_shirt_is_cut_from_its_hanger_and_the_folds_are_in_the_photos_pixels(
    real_cache, run, tmp_path
):
    photo = sorted((SHARED / "data/shapes/garments/t-shirt").iterdir())[0]
    steps = json.loads(run("progress", "fold", photo, "--out", tmp_path / "plan", "--json")[1])[
        "steps"
    ]
    mask = np.asarray(Image.open(tmp_path / "plan/mask.png"))
    assert not mask[:85].any() and mask[160:420, 110:280].all() and not mask[380:, :40].any()
    assert [step["axis"] for step in steps] == ["column", "column", "row"]
    # It is halved along its middle, its sleeves go in, and it is halved across.
    assert [steps[0]["pixel"], steps[2]["pixel"]] == pytest.approx([198, 290], abs=15)
    assert Image.open(tmp_path / "plan/photo.png").size == Image.open(photo).size
