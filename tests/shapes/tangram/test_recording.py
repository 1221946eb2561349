import json

import pytest

from sightlore import SightloreError
from sightlore.shapes.tangram import geometry
from sightlore.shapes.tangram.readers import own_figures
from sightlore.shapes.tangram.recording import Recording, read_recording


def test_a_silhouette_is_solved_anywhere_but_not_with_a_tan_astray():
    target = own_figures()[0].layout
    astray = target.copy()
    astray[0] += (0, -4)
    assert Recording("bird", target, (target + 7)[None]).solved
    assert not Recording("bird", target, astray[None]).solved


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
