import csv
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from places import SHARED, needs_data

from sightlore import Reporter, SightloreError, progress
from sightlore.cli import main
from sightlore.common import defaults
from sightlore.shapes.progress.folding import FOLDS, Fold
from sightlore.shapes.rooms.grammar import good_room
from sightlore.shapes.rooms.room import Piece, Room, parse_room
from sightlore.shapes.rooms.tidying import tidy
from sightlore.shapes.rooms.untidying import untidied
from sightlore.shapes.tangram.geometry import overlapping

SHIRT_FOLDS = (Fold("column", 28), Fold("column", 56), Fold("row", 42))
seeds = st.integers(0, 2**32)


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("sightlore.shapes.progress.learning.STEPS", 25)


def shirt(seed):
    top, bottom, sleeve = np.random.default_rng(seed).integers((12, 66, 8), (18, 72, 14))
    cloth = np.zeros((84, 84), bool)
    cloth[top:bottom, 28:57] = cloth[top : top + 14, sleeve : 85 - sleeve] = True
    return cloth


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


def test_folds_are_planned_as_demonstrated_and_then_stop(tmp_path, capsys):
    for seed in range(6):
        (folder := tmp_path / f"demos/{seed}").mkdir(parents=True)
        states = [shirt(seed)]
        for fold in SHIRT_FOLDS:
            states.append(fold.apply(states[-1]))
        for step, state in enumerate(states):
            Image.fromarray(~state).save(folder / f"{step}.png")
    model = progress.fit(tmp_path / "demos", out=tmp_path / "model", reporter=Reporter(quiet=True))
    plan = model.fold(shirt(50))
    assert set(plan.folds) == set(SHIRT_FOLDS)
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


def assert_valid(room):
    assert not overlapping(room.corners).any()
    assert (room.corners > -1e-6).all() and (
        room.corners < np.add((room.width, room.depth), 1e-6)
    ).all()


@settings(max_examples=25)
@given(seeds, st.sampled_from(defaults.ROOM_KINDS))
def test_good_and_tidied_rooms_have_no_clash_whatever_the_score(seed, kind):
    rng = np.random.default_rng(seed)
    assert_valid(room := good_room(kind, rng))
    result = tidy(untidied(room, rng)[0], lambda rooms: rng.random(len(rooms)), "it")
    assert_valid(result.after)
    assert [(p.name, p.width, p.depth) for p in result.after.furniture] == [
        (p.name, p.width, p.depth) for p in room.furniture
    ]


def test_a_full_room_is_packed_around_what_is_fixed_and_an_overfull_one_refused():
    def flat(rooms):
        return np.full(len(rooms), 0.5)

    door, crate = Piece("door", 0.5, 0.5, 1, 1, fixed=True), Piece("crate", 1, 1, 1, 1, 20)
    packed = tidy(Room(2, 2, (door, *[crate] * 3)), flat, "it").after
    assert_valid(packed)
    assert packed.furniture[0] == door
    with pytest.raises(SightloreError, match=r"room\.json does not fit.*crate"):
        tidy(Room(2, 2, (door, *[crate] * 4)), flat, "room.json")


def test_tidy_raises_the_score_and_draws_the_moves(tmp_path, capsys):
    assert main(["progress", "rooms", "--out", str(tmp_path / "d"), "--count", "9"]) == 0
    assert main(["progress", "fit", str(tmp_path / "d"), "--out", str(tmp_path / "m")]) == 0
    room = tmp_path / "d/1/untidy.json"
    assert (
        main(
            [
                "progress",
                "tidy",
                str(tmp_path / "m"),
                str(room),
                "--json",
                "--out",
                str(tmp_path / "t"),
            ]
        )
        == 0
    )
    result = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert result["moves"] and result["score_after"] > result["score_before"]
    assert_valid(parse_room(result["room"], "it"))
    assert Image.open(tmp_path / "t/tidy.png").width > 900


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 0}, '"width" as a positive'),
        ({"depth": float("nan")}, '"depth"'),
        ({"furniture": []}, "1 to 40"),
        ({"furniture": [{"x": 1, "y": "2", "width": 1, "depth": 1}]}, 'piece 1 needs "y"'),
    ],
)
def test_a_malformed_room_is_named(change, cause):
    with pytest.raises(SightloreError, match=rf"my\.json.*{cause}"):
        parse_room({"width": 3, "depth": 3, "furniture": []} | change, "my.json")
