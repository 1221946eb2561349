"""The grid, the editor and the loop of checking, in a browser."""

import re

import numpy as np
import pytest
from app_client import eventually, is_settled
from browsing import click, drag, fits_its_window, on_screen, touch
from playwright.sync_api import expect

import sightlore
from sightlore.web.review.entry import photo_id

DOG, COW = "IMG_0003.png", "IMG_0004.png"
BOTH = pytest.mark.parametrize("engine", ["chromium", "firefox"])


@pytest.fixture
def paused(server, pets):
    """The model's boxes are found, and it does not learn."""
    client = server.start().client
    client.post("/api/models/pets/review", json={"paused": True})
    eventually(lambda: is_settled(client.get("/api/models/pets/review").json), "the boxes")


@pytest.fixture
def saved(server):
    def read(page, file):
        expect(page.locator(".saved")).to_have_text("Saved")
        photo = server.client.get(f"/api/models/pets/photos/{photo_id(file)}").json
        return [(b["concept"], pytest.approx(b["box"], abs=1), b["source"]) for b in photo["boxes"]]

    return read


def editing(visit, file, **options):
    page = visit(f"edit/pets/{photo_id(file)}", **options)
    expect(page.locator(".stage")).to_have_attribute("data-shown", file)
    return page


def listed(page):
    return page.get_by_role("list", name="Boxes").get_by_role("button")


@BOTH
def test_the_grid_filters_selects_and_counts(visit, paused, pets):
    page, (dogs, cats) = visit("review/pets"), (concept.photos for concept in pets.concepts)
    heading, tiles = page.locator(".heading"), page.locator(".tile")
    expect(heading).to_have_text(f"150 photos{dogs + cats} boxes · 0 checked")
    page.evaluate("scrollTo(0, 1e6)")
    expect(page.get_by_role("link", name="IMG_0149.png")).to_be_in_viewport()
    assert tiles.count() < 50
    page.get_by_label("Threshold of cat").press("End")
    expect(heading).to_contain_text(f"{dogs} boxes")
    page.get_by_role("button", name="With a doubtful box").click()
    expect(heading).to_contain_text(f"{cats} photos")
    page.get_by_role("link", name="Clear the filters").click()
    expect(heading).to_contain_text("150 photos")
    expect(page.get_by_label("Threshold of cat")).to_have_value("1")

    page.get_by_role("button", name=f"dog {dogs}").click()
    page.get_by_role("button", name="black dog").click()
    expect(tiles.first).to_contain_text("IMG_0000.png")
    expect(tiles.nth(1)).to_contain_text(DOG)
    tiles.first.get_by_role("checkbox").check()
    tiles.nth(2).get_by_role("link").click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_role("button", name="Boxes are right").click()
    expect(page.get_by_role("button", name="Checked 3", exact=True)).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Checked 0", exact=True)).to_be_visible()
    page.get_by_role("button", name="Select all").click()
    page.get_by_role("button", name="Leave out").click()
    page.get_by_role("button", name="removed").click()
    expect(tiles.first).to_contain_text("excluded")
    page.set_viewport_size({"width": 360, "height": 700})
    eventually(lambda: fits_its_window(page), "a narrow grid")


@BOTH
def test_boxes_are_edited_by_mouse_with_undo_and_redo(visit, paused, saved, pets, photos):
    page, (found,) = editing(visit, DOG), pets.detect(photos / DOG)
    box = np.array(found.box)
    middle, by = (box[:2] + box[2:]) / 2, np.array([3, 2])
    click(page, middle)
    drag(page, middle, middle + by)
    box += np.tile(by, 2)
    assert saved(page, DOG) == [("dog", box.tolist(), "person")]
    page.mouse.wheel(0, -100)
    drag(page, box[2:], box[2:] - 6)
    page.get_by_role("group", name="Concept").get_by_role("button", name="cat").click()
    assert saved(page, DOG) == [("cat", [*box[:2], *box[2:] - 6], "person")]
    page.get_by_role("button", name="Reject").click()
    assert saved(page, DOG) == []
    for _ in range(4):
        page.get_by_role("button", name="Undo").click()
    expect(listed(page)).to_contain_text("black dog")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    eventually(lambda: saved(page, DOG) == [("dog", list(found.box), "model")], "the first box")
    page.get_by_role("button", name="Redo").click()
    expect(listed(page)).to_contain_text("yours")
    page.get_by_role("button", name="Fit").click()
    drag(page, (2, 60), (12, 76))
    assert saved(page, DOG) == [("dog", box.tolist(), "person"), ("cat", [2, 60, 12, 72], "person")]


def test_edits_survive_a_reload_a_restart_and_a_second_tab(visit, server, paused, saved):
    first, second = editing(visit, COW), editing(visit, COW)
    drag(first, (2, 2), (12, 12))
    drag(second, (20, 2), (30, 12))
    for page in (first, second):
        expect(listed(page)).to_have_count(2)
    server.stop()
    for page, left in ((first, 40), (second, 60)):
        drag(page, (left, 2), (left + 10, 12))
        expect(page.locator(".saved")).to_have_text("Not saved yet")
    second.close()
    server.start()
    assert len(saved(first, COW)) == 3
    expect(first.get_by_role("alert")).to_have_count(0)
    first.reload()
    expect(listed(first)).to_have_count(4)


@BOTH
def test_checking_by_keyboard_improves_the_model_which_can_be_restored(
    visit, server, paused, saved, pets
):
    wanted = [each.file.rpartition("/")[2] for each in sightlore.review(pets.path, 4)]
    page = visit("review/pets")
    page.get_by_role("link", name="Check next").click()
    for file in wanted[:3]:
        expect(page.locator(".stage")).to_have_attribute("data-shown", file)
        page.keyboard.press("Enter")
    expect(page.locator(".file")).to_have_text(f"{wanted[3]}3 of 150 checked")
    page.keyboard.press("z")
    expect(page.locator(".file")).to_have_text(f"{wanted[2]}2 of 150 checked")

    page = editing(visit, DOG)
    ((_, box, _),) = saved(page, DOG)
    for key in ("j", "a", "ArrowRight", "Shift+ArrowDown", "Shift+ArrowDown", "n", "2"):
        page.keyboard.press(key)
    moved, new = saved(page, DOG)
    assert (moved, new[0]) == (
        ("dog", np.add(box.expected, [1, 0, 1, 2]).tolist(), "person"),
        "cat",
    )
    page.keyboard.press("x")
    page.keyboard.press("Enter")
    expect(page.locator(".stage")).to_have_attribute("data-shown", COW)
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".figure.recall b")).to_have_text("100%")
    page.get_by_role("button", name="Restore the last model").click()
    expect(page.get_by_text("Restored.")).to_be_visible()
    assert not sightlore.load(pets.path).annotations
    expect(page).to_have_url(re.compile("#edit/pets"))


def test_a_finger_proposes_draws_moves_and_pinches(visit, paused, saved, photos):
    page = editing(
        visit, COW, viewport={"width": 380, "height": 800}, has_touch=True, is_mobile=True
    )
    rows, columns = np.nonzero(np.array(sightlore.draw(photos / COW, []))[..., 2] == 255)
    cow = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], float)
    middle = (cow[:2] + cow[2:]) / 2
    page.touchscreen.tap(*on_screen(page, middle))
    page.get_by_role("button", name="Add this box").tap()
    assert saved(page, COW) == [("dog", cow.tolist(), "person")]

    def swipe(*points):
        touch(page, *([on_screen(page, point)] for point in points))

    page.touchscreen.tap(*on_screen(page, middle))
    swipe(middle, middle + np.array([0, 3]), middle + np.array([0, 6]))
    swipe((2, 64), (6, 68), (12, 71))
    assert [box for _, box, _ in saved(page, COW)] == [
        np.add(cow, [0, 6, 0, 6]).tolist(),
        [2, 64, 12, 71],
    ]
    width = on_screen(page, (96, 0))[0] - on_screen(page, (0, 0))[0]
    touch(page, *([(190 - span, 200), (190 + span, 200)] for span in (40, 60, 80)))
    assert on_screen(page, (96, 0))[0] - on_screen(page, (0, 0))[0] == pytest.approx(2 * width)
    assert len(saved(page, COW)) == 2 and fits_its_window(page)
