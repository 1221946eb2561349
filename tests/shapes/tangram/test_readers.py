import csv
import json
import shutil

import pytest
from kilogram import kilogram
from notes import Notes
from places import SHARED, needs_data

from sightlore import SightloreError
from sightlore.shapes.tangram.readers import own_figures, read_solutions
from sightlore.shapes.tangram.solution import render


def test_the_papers_solutions_are_filtered_with_counts(tmp_path):
    def solution(spacing, moved):
        pieces = [
            {
                "shapeId": k + 1,
                "shapePositionIds": {"x": spacing * k, "y": 0},
                "shapeRotationId": -3 * (k == 3),
            }
            for k in range(7)
        ]
        return json.dumps({"MoveShapeSequence": moved, "SevenShapeInfo": pieces})

    every = [7, 6, 7, 5, 4, 3, 2, 1]
    rows = [solution(45, every), solution(45, [1, 2]), solution(1, every), "{"]
    with (tmp_path / "tangram_response.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Tangram URL", "Solution"), *(("u", row) for row in rows)])
    (tmp_path / "tangram.csv").write_text("Tangram URL,Name,\nu,train,\n")
    (kept,) = read_solutions([tmp_path], notes := Notes())
    assert (kept.name, kept.order) == ("train", (6, 5, 4, 3, 2, 1, 0))
    assert "1 solutions kept, 1 malformed, 1 overlapping, 1 unfinished" in notes.notes[0]


def test_kilogram_figures_come_to_scale_with_their_commonest_name(tmp_path):
    for read, figure in zip(
        read_solutions([kilogram(tmp_path)], Notes()), own_figures(), strict=False
    ):
        assert read.name == figure.name
        assert abs(render(read.layout, 100).astype(int) - render(figure.layout, 100)).mean() < 0.2


def test_a_zip_is_read_as_its_folder_and_other_files_are_named(tmp_path):
    (folder := tmp_path / "kilogram").mkdir()
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, kilogram(folder).name)
    loose, zipped = (read_solutions([source], Notes()) for source in (folder, packed))
    assert [each.name for each in zipped] == [each.name for each in loose]
    (other := tmp_path / "notes.pdf").write_bytes(bytes(range(256)))
    with pytest.raises(SightloreError, match=r"notes\.pdf holds no tangram"):
        read_solutions([other], Notes())


@needs_data
def test_the_published_sets_are_read():
    assert len(read_solutions([SHARED / "data/shapes/tangram"], Notes())) == 425
    assert len(read_solutions([SHARED / "data/shapes/kilogram/kilogram.zip"], Notes())) > 990
