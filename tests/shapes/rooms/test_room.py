import pytest

from sightlore import SightloreError
from sightlore.shapes.rooms.room import parse_room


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
