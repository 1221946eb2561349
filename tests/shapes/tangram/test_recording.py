import json

import numpy as np
import pytest

from sightlore import SightloreError
from sightlore.shapes.polygons import turned
from sightlore.shapes.tangram import geometry
from sightlore.shapes.tangram.faults import find_faults
from sightlore.shapes.tangram.readers import own_figures
from sightlore.shapes.tangram.recording import Recording, read_recording

SQUARE = [
    [(0, 0), (4, 0), (2, 2)],
    [(0, 0), (2, 2), (0, 4)],
    [(4, 2), (4, 4), (2, 4)],
    [(4, 0), (4, 2), (3, 1)],
    [(2, 2), (3, 3), (1, 3)],
    [(2, 2), (3, 1), (4, 2), (3, 3)],
    [(0, 4), (1, 3), (3, 3), (2, 4)],
]


def test_a_silhouette_is_solved_anywhere_but_not_with_a_tan_astray():
    target = own_figures()[0].layout
    astray = target.copy()
    astray[0] += (0, -4)
    assert Recording("bird", target, (target + 7)[None]).solved
    assert not Recording("bird", target, astray[None]).solved


def test_tans_are_ordered_by_when_they_went_home():
    home = own_figures()[0].layout
    snapshots = [home + 20]
    # The first is moved aside at first, and the last move only nudges one that is home.
    for tan, offset in [(0, 40), (6, 1), *((k, 0) for k in (5, 4, 3, 2, 1, 0, 6))]:
        snapshots.append(snapshots[-1].copy())
        snapshots[-1][tan] = home[tan] + offset
    assert Recording(None, home, np.stack(snapshots)).solution().order == (6, 5, 4, 3, 2, 1, 0)


@pytest.mark.parametrize("degrees", [-15, 15])
def test_a_crooked_tan_is_marked_and_never_solves_a_silhouette(degrees):
    for figure in own_figures():
        for tan, corners in enumerate(figure.layout):
            layout, centre = figure.layout.copy(), corners.mean(axis=0)
            layout[tan] = turned(corners - centre, np.radians(degrees)) + centre
            assert find_faults(layout, figure.layout)[tan] in ("crooked", "overlapping")


def test_one_unit_off_is_solved_with_a_silhouette_or_without_and_three_are_marked():
    target = geometry.layout_of([np.array(tan, float) for tan in SQUARE])
    inward = (50 - target[5, :3].mean(axis=0)) / np.linalg.norm(50 - target[5, :3].mean(axis=0))
    for goal in (target, None):
        layout = target.copy()
        layout[5] += inward
        assert find_faults(layout, goal) == {}
        layout[5] += 2 * inward
        assert find_faults(layout, goal)[5] == "overlapping"
        layout[5] -= 30 * inward
        assert find_faults(layout, goal) == {5: "apart" if goal is None else "outside"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"snapshots": []}, "seven tans"),
        ({"snapshots": [(geometry.TANS * 2).tolist()]}, "not the tan"),
        ({"snapshots": [(geometry.TANS + 1e9).tolist()]}, "off the board"),
        ({"version": 2}, "upgrade"),
        ({"name": 3}, "name"),
    ],
)
def test_a_malformed_recording_is_named(tmp_path, change, cause):
    (file := tmp_path / "bad.json").write_text(
        json.dumps(Recording(None, None, geometry.TANS[None]).to_json() | change)
    )
    with pytest.raises(SightloreError, match=rf"bad\.json.*{cause}"):
        read_recording(file)
