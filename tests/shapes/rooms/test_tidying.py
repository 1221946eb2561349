import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from sightlore import SightloreError
from sightlore.cli import main
from sightlore.common import defaults
from sightlore.shapes.polygons import overlapping
from sightlore.shapes.rooms.grammar import good_room
from sightlore.shapes.rooms.room import Piece, Room, parse_room
from sightlore.shapes.rooms.tidying import tidy
from sightlore.shapes.rooms.untidying import untidied

seeds = st.integers(0, 2**32)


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
