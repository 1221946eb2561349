"""The tangram page, in a browser."""

import numpy as np
import pytest
from browsing import MARKUP, fits_its_window, touch
from PIL import Image
from playwright.sync_api import expect

from sightlore import Reporter
from sightlore.shapes.tangram.readers import own_figures, read_solutions
from sightlore.shapes.tangram.recording import Recording, read_recording
from sightlore.shapes.tangram.solution import Solution, render


def board_point(page, point):
    box = page.locator(".board").bounding_box()
    least, _, side, _ = map(float, page.locator(".board").get_attribute("viewBox").split())
    return (box["x"], box["y"]) + box["width"] * (np.array(point) - least) / side


def piece(page, tan):
    return page.locator(".tan").nth(6 - tan)  # the small ones are drawn last


def corners(page, tan):
    points = piece(page, tan).get_attribute("points")
    return np.unique(np.array([point.split(",") for point in points.split()], float), axis=0)


def test_a_tangram_is_solved_by_mouse_and_keys_and_feeds_pretraining(visit, tmp_path):
    page = visit("tangram", viewport={"width": 1100, "height": 1000})
    page.get_by_role("button", name="house").click()
    expect(page.get_by_role("status")).to_have_text("0 actions. Saved.")
    (file,) = tmp_path.glob("workspace/recordings/*.json")
    target = read_recording(file).target

    def pose(points):
        return sorted(map(tuple, (points - points.mean(axis=0)).round(1) + 0.0))

    # Small tans lie on top, so each is free to be picked up until its turn.
    for tan in range(7):
        home = np.unique(target[tan], axis=0)
        piece(page, tan).focus()
        for key in "e" * 24 + "f" + "e" * 24:
            if pose(corners(page, tan)) == pose(home):
                break
            page.keyboard.press(key)
        for _ in range(40):
            away = home.mean(axis=0) - corners(page, tan).mean(axis=0)
            axis = int(abs(away).argmax())
            if abs(away).max() < 0.05:
                break
            if tan == 0:  # let go a little off, for snapping to mend
                page.mouse.move(*board_point(page, corners(page, tan).mean(axis=0)))
                page.mouse.down()
                page.mouse.move(*board_point(page, home.mean(axis=0) + 1), steps=3)
                page.mouse.up()
                continue
            arrow = (("Left", "Right"), ("Up", "Down"))[axis][int(away[axis] > 0)]
            page.keyboard.press(f"{'Shift+' * int(abs(away[axis]) > 4)}Arrow{arrow}")
    expect(page.get_by_role("status")).to_contain_text("Solved")
    (solution,) = read_solutions([tmp_path / "workspace"], Reporter(quiet=True))
    assert solution.name == "house"

    page.get_by_role("button", name="Replay").click()
    assert not np.allclose(corners(page, 0), np.unique(target[0], axis=0), atol=0.5)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(solution.snapshots) - 2} actions. Saved."
    )
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(solution.snapshots) - 2} actions. Saved."
    )


def test_a_free_figure_is_moved_by_touch_and_named(visit, tmp_path):
    page = visit("tangram", viewport={"width": 380, "height": 1000})
    page.get_by_role("button", name="Build freely").click()
    expect(page.get_by_role("status")).to_have_text("0 actions. Saved.")
    (file,) = tmp_path.glob("workspace/recordings/*.json")
    start = read_recording(file).snapshots[0, 6, :3].mean(axis=0)
    end = start + 10 * np.sign(50 - start)
    touch(page, [board_point(page, start)], [board_point(page, end)])
    page.get_by_label("What is it?").fill(MARKUP)
    page.reload()
    expect(page.get_by_label("What is it?")).to_have_value(MARKUP)
    piece(page, 0).focus()
    page.get_by_role("button", name="Flip").click()
    expect(page.get_by_role("status")).to_have_text("2 actions. Saved.")
    assert read_recording(file).snapshots[-1, 6, :3].mean(axis=0) == pytest.approx(end, abs=3)
    page.get_by_role("link", name="Tangrams").click()
    expect(page.get_by_role("link", name=MARKUP)).to_contain_text("unfinished")
    assert fits_its_window(page)


@pytest.fixture
def solved(server):
    """The file of a solved recording, "one"."""
    target = own_figures()[0].layout
    (file := server.root / "recordings/one.json").parent.mkdir(parents=True)
    file.write_bytes(Recording("bird", target, np.stack([target + 9, target])).to_bytes())
    return file


@pytest.mark.parametrize("engine", ["chromium", "firefox"])
def test_keys_outlive_a_button_and_the_tan_at_fault_is_marked(visit, solved):
    page = visit("tangram/one")
    page.get_by_role("button", name="Turn left").click()
    expect(page.get_by_text("The first small triangle")).to_be_visible()
    expect(piece(page, 0)).to_contain_class("faulty")
    page.keyboard.press("z")
    expect(page.get_by_role("status")).to_contain_text("Solved")
    page.keyboard.press("y")
    expect(page.get_by_role("status")).to_have_text("2 actions. Saved.")
    for _ in range(6):
        before = corners(page, 0).mean(axis=0)
        page.keyboard.press("ArrowRight")
        across, down = corners(page, 0).mean(axis=0) - before
        assert across > 0 and down == pytest.approx(0, abs=1e-9)


def test_an_older_tab_makes_a_copy_and_offline_moves_are_sent(visit, server, solved):
    older, newer = visit("tangram/one"), visit("tangram/one")
    expect(older.get_by_role("status")).to_contain_text("Solved")
    expect(newer.get_by_role("status")).to_contain_text("Solved")
    server.stop()
    for key in "eq":
        newer.keyboard.press(key)
    expect(newer.get_by_role("status")).to_contain_text("Not saved yet")
    server.start()
    expect(newer.get_by_role("status")).to_have_text("Solved, in 3 actions. Saved.")
    older.keyboard.press("e")
    expect(older.get_by_text("yours goes on as a copy")).to_be_visible()
    expect(older.get_by_role("status")).to_have_text("2 actions. Saved.")
    kept = {(len(r.snapshots), r.solved) for r in map(read_recording, solved.parent.glob("*.json"))}
    assert kept == {(4, True), (3, False)}


def test_every_silhouette_and_recording_is_reached_and_a_wide_one_fits(visit, server, solved):
    for number in range(50):
        solved.with_stem(f"more{number}").write_bytes(solved.read_bytes())
    wide = own_figures()[0].layout.copy()
    wide[0, :, 0] += 110 - wide[0, :, 0].max()
    server.puzzles = [*own_figures()[:1] * 60, Solution(wide, tuple(range(7)), "wide")]
    page = visit("tangram")
    page.get_by_role("button", name="Delete bird").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("figure")).to_have_count(47)
    page.get_by_role("button", name="Show more recordings").click()
    expect(page.locator("figure")).to_have_count(50)
    assert not solved.exists()
    page.get_by_role("button", name="Show more silhouettes").click()
    page.get_by_role("button", name="wide").click()
    board, shadow = (page.locator(part).bounding_box() for part in (".board", ".board .silhouette"))
    assert shadow["x"] + shadow["width"] < board["x"] + board["width"]


def test_an_image_becomes_a_puzzle_that_hints_solve(visit, tmp_path):
    Image.fromarray(255 - render(own_figures()[0].layout, 400)).save(image := tmp_path / "duck.png")
    page = visit("tangram")
    page.get_by_label("Choose an image").set_input_files(image)
    expect(page.get_by_role("heading", name="duck")).to_be_visible(timeout=20_000)
    for count in range(1, 8):
        page.get_by_role("button", name="Hint").click()
        expect(page.locator(".ghost")).to_be_visible()
        page.get_by_role("button", name="Place it").click()
        expect(page.get_by_role("status")).to_contain_text(f"{count} action")
    expect(page.get_by_role("status")).to_contain_text("Solved")
