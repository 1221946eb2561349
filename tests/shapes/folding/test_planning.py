import json

import numpy as np
from drawings import SHIRT_FOLDS, shirt
from PIL import Image

from sightlore import Reporter, progress
from sightlore.cli import main
from sightlore.shapes.folding.simulator import Fold

DEMONSTRATED = [Fold(*fold) for fold in SHIRT_FOLDS]


def test_folds_are_planned_as_demonstrated_and_then_stop(tmp_path, capsys):
    for seed in range(6):
        (folder := tmp_path / f"demos/{seed}").mkdir(parents=True)
        states = [shirt(seed)]
        for fold in DEMONSTRATED:
            states.append(fold.apply(states[-1]))
        for step, state in enumerate(states):
            Image.fromarray(~state).save(folder / f"{step}.png")
    model = progress.fit(tmp_path / "demos", out=tmp_path / "model", reporter=Reporter(quiet=True))
    plan = model.fold(shirt(50))
    assert set(plan.folds) == set(DEMONSTRATED)
    assert (
        model.fold(plan.states[-1]).folds
        == model.fold(plan.states[-1], policy="greedy").folds
        == ()
    )
    assert (np.diff(model.fold(shirt(50), policy="greedy").scores) > 0).all()

    Image.fromarray(shirt(50)).resize((840, 840)).save(large := tmp_path / "large.png")
    assert (
        main(
            [
                "progress",
                "fold",
                str(model.path),
                str(large),
                "--json",
                "--out",
                str(tmp_path / "plan"),
            ]
        )
        == 0
    )
    steps = json.loads(capsys.readouterr().out)["steps"]
    assert {(s["axis"], s["pixel"]) for s in steps} == {
        ("column", 285),
        ("column", 565),
        ("row", 425),
    }
    assert json.loads((tmp_path / "plan/plan.json").read_text())["steps"] == steps
    assert Image.open(tmp_path / "plan/plan.png").width > 4 * 250
