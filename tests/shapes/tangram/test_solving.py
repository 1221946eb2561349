import json

import cv2
import numpy as np
import pytest
from notes import Notes
from PIL import Image, ImageDraw

from sightlore import SightloreError, tangram
from sightlore.shapes.polygons import overlapping, turned
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.geometry import are_tans
from sightlore.shapes.tangram.hints import next_move
from sightlore.shapes.tangram.readers import own_figures, read_solutions
from sightlore.shapes.tangram.recording import Recording, read_recording
from sightlore.shapes.tangram.solution import COLOURS, Solution

BIRD = own_figures()[0].layout * 4


def painted(tans, colours=("black",) * 7, ground="white", outline=None):
    image = Image.new("RGB", (400, 400), ground)
    for corners, colour in zip(tans, colours, strict=True):
        ImageDraw.Draw(image).polygon(np.ravel(corners).tolist(), colour, outline)
    return image


def iou(first, second):
    a, b = (np.asarray(painted(tans))[..., 0] == 0 for tans in (first, second))
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("seed", range(5))
def test_a_figure_at_any_angle_is_solved_with_true_tans(seed):
    rng = np.random.default_rng(seed)
    tans = 3 * turned(generate_solution(rng).layout - 50, np.float64(rng.uniform(0, 7))) + 200
    found = tangram.solve(painted(tans))
    assert found.solved and found.recording.solved and iou(found.tans, tans) > 0.95
    assert are_tans(layout := found.recording.snapshots[-1]) and not overlapping(layout, 1.2).any()


def test_outlines_seams_pale_tans_and_a_tilted_photo_are_read():
    tilted = cv2.perspectiveTransform(BIRD, np.array([[1, 0.08, 0], [0, 0.95, 0], [0, 3e-4, 1]]))
    photo = np.float32(painted(tilted, COLOURS, "#d8d0c0")) * np.linspace(1, 0.7, 400)[:, None]
    for image, tans in (
        (painted(BIRD, [None] * 7, outline="black"), BIRD),
        (painted(BIRD, outline="white"), BIRD),
        (painted(BIRD, ["black"] * 6 + ["#ccc"]), BIRD),
        (np.uint8(photo + np.random.default_rng(0).normal(0, 3, photo.shape).clip(0)), tilted),
    ):
        found = tangram.solve(image)
        assert found.solved and iou(found.tans, tans) > 0.93


def test_the_command_calls_a_nearest_fit_that_and_only_solutions_are_trained_on(
    run, tmp_path, monkeypatch
):
    monkeypatch.setattr("sightlore.shapes.tangram.solving.BUDGETS", (50, 200))
    (images := tmp_path / "images").mkdir()
    painted(BIRD).save(images / "bird.png")
    Image.new("L", (50, 50)).save(images / "blank.png")
    ImageDraw.Draw(disc := Image.new("L", (200, 200))).circle((100, 100), 80, 255)
    disc.save(images / "disc.png")
    status, out, errors = run("tangram", "solve", images, "--out", tmp_path / "out", "--json")
    bird, round_one = map(json.loads, out.splitlines())
    assert not status and "blank.png" in errors
    assert bird["solved"] and not round_one["solved"] and 0.7 < round_one["iou"] < 0.95
    assert not overlapping(
        read_recording(tmp_path / "out/disc/recording.json").snapshots[0], 1.2
    ).any()
    assert Image.open(tmp_path / "out/bird/solution.png").width > 900
    assert (
        "nearest fit" in run("tangram", "solve", images / "disc.png", "--out", tmp_path / "out")[1]
    )
    assert sorted(folder.name for folder in (tmp_path / "out").iterdir()) == ["bird", "disc"]
    for source in (tmp_path / "out", images / "bird.png"):
        assert len(read_solutions([source], Notes())) == 1


def test_hints_lead_to_the_solution_and_keep_a_tan_that_fits_another_way():
    house = next(figure for figure in own_figures() if figure.name == "house").layout
    snapshots = [Solution(house, tuple(range(7))).trace("disorder", np.random.default_rng(0))[0]]
    snapshots[0][6] = house[5]  # its twin's place
    while not (recording := Recording(None, house, np.stack(snapshots))).solved:
        tan, corners = next_move(recording)
        assert tan != 6 and len(snapshots) <= 6
        snapshots.append(snapshots[-1].copy())
        snapshots[-1][tan] = corners
    with pytest.raises(SightloreError, match="is solved"):
        next_move(recording)
