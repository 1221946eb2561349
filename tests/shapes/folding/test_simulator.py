import csv
import io
import zipfile

import numpy as np
from drawings import shirt
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from places import SHARED, needs_data

from sightlore.shapes.folding.simulator import FOLDS, Fold

seeds = st.integers(0, 2**32)


@needs_data
def test_the_simulator_makes_every_published_step():
    archive = zipfile.ZipFile(SHARED / "data/shapes/cloth/cloth.zip")

    def frame(garment, step):
        return np.asarray(Image.open(archive.open(f"{garment}/{step}.png")).convert("L")) < 128

    rows = list(csv.DictReader(io.TextIOWrapper(archive.open("actions.csv"))))
    for row in rows:
        fold, step = Fold("row" if int(row["a"]) else "column", -int(row["c"])), int(row["step"])
        assert np.array_equal(
            fold.apply(frame(row["garment"], step - 1)), frame(row["garment"], step)
        )
    assert len(rows) == 97


@given(seeds, st.sampled_from(FOLDS))
def test_a_fold_clears_the_lighter_side_and_adds_no_cloth(seed, fold):
    folded = fold.apply(cloth := shirt(seed))
    assert cloth.sum() / 2 <= folded.sum() <= cloth.sum()
    assert np.array_equal(fold.apply(folded), folded)
