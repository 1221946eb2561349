import shutil
import threading
import zipfile

import numpy as np
import pytest
from blocks import paint
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from sightlore import Reporter
from sightlore.shapes.tangram.readers import read_solutions
from sightlore.shapes.tangram.recording import read_recording
from sightlore.web.app import create_app
from sightlore.web.jobs import Queue
from sightlore.web.workspace import Workspace

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=window.ran=1>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture
def page(encoder, unhurried, stand_in, photos, tmp_path):
    stand_in(photos, rename=lambda caption: f"{caption} {MARKUP}", author=MARKUP)
    workspace = Workspace(tmp_path / "workspace", [], "owlvit")
    queue = Queue(workspace)
    server = make_server("127.0.0.1", 0, create_app(workspace, queue, None), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address, requested, errors = f"http://127.0.0.1:{server.server_port}/", [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
    server.shutdown()
    queue.close()
    assert errors == []
    assert all(url.removeprefix("blob:").startswith(address) for url in requested)


def test_from_a_word_to_an_export(page, photos):
    expect(page.get_by_label("Concept", exact=True)).to_be_focused()
    page.keyboard.type("dog")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="dog: 4 variants")).to_be_visible()
    expect(page.locator("figcaption").first).to_contain_text(MARKUP)
    assert page.evaluate("window.ran") is None

    page.get_by_label("Drop in a photo").set_input_files(photos / "IMG_0003.png")
    expect(page.get_by_text("Found: black dog")).to_be_visible()

    page.get_by_role("button", name="Remove white dog").press("Enter")
    expect(page.get_by_role("heading", name="dog: 3 variants")).to_be_visible()
    page.get_by_role("button", name="Remove the photo").first.click()
    expect(page.get_by_role("button", name="Restore")).to_have_count(2)

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "credits.csv" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Learning dog done", exact=True).click()
    expect(page.get_by_text("3 of them visual")).to_be_visible()


def test_teaching_by_a_drawn_box(page, tmp_path):
    photo, (cow, _) = paint(np.random.default_rng(2), [("cow", "black"), ("cat", "white")])
    photo.save(tmp_path / "daisy.png")
    page.get_by_label("Concept", exact=True).fill(f"Daisy {MARKUP}")
    page.get_by_text("Teach it something of your own").click()
    page.get_by_label("Example photos").set_input_files(tmp_path / "daisy.png")
    image = page.get_by_alt_text("daisy.png")
    image.scroll_into_view_if_needed()
    area = image.bounding_box()
    scale = area["width"] / photo.width
    for (x, y), press in ((cow[:2], page.mouse.down), (cow[2:], page.mouse.up)):
        page.mouse.move(area["x"] + x * scale, area["y"] + y * scale)
        press()
    expect(page.get_by_label("Box, if you like")).to_have_value(", ".join(map(str, cow)))
    page.get_by_role("button", name="Learn").click()
    expect(page.get_by_role("heading", name=f"Daisy {MARKUP}: 1 variant")).to_be_visible()
    assert page.evaluate("window.ran") is None


def board_point(page, point):
    box = page.locator(".board").bounding_box()
    return box["x"] + box["width"] * point[0] / 100, box["y"] + box["height"] * point[1] / 100


def test_a_tangram_is_solved_by_mouse_and_keys_and_feeds_pretraining(page, tmp_path):
    page.set_viewport_size({"width": 1100, "height": 1000})
    page.get_by_role("link", name="Solve tangrams").click()
    page.get_by_role("button", name="house").click()
    expect(page.get_by_role("status")).to_have_text("0 actions. Saved.")
    (file,) = tmp_path.glob("workspace/recordings/*.json")
    target = read_recording(file).target

    def corners(tan):
        points = page.locator(".tan").nth(tan).get_attribute("points")
        return np.unique(np.array([point.split(",") for point in points.split()], float), axis=0)

    def pose(points):
        return sorted(map(tuple, (points - points.mean(axis=0)).round(1) + 0.0))

    # Later tans lie on top, so each is free to be picked up until its turn.
    for tan in reversed(range(7)):
        home = np.unique(target[tan], axis=0)
        page.locator(".tan").nth(tan).focus()
        for key in "e" * 24 + "f" + "e" * 24:
            if pose(corners(tan)) == pose(home):
                break
            page.keyboard.press(key)
        for _ in range(40):
            away = home.mean(axis=0) - corners(tan).mean(axis=0)
            axis = int(abs(away).argmax())
            if abs(away).max() < 0.05:
                break
            if tan == 6:  # let go a little off, for snapping to mend
                page.mouse.move(*board_point(page, corners(tan).mean(axis=0)))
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
    assert not np.allclose(corners(0), np.unique(target[0], axis=0), atol=0.5)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(solution.snapshots) - 2} actions. Saved."
    )
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(
        f"{len(solution.snapshots) - 2} actions. Saved."
    )


def test_a_free_figure_is_moved_by_touch_and_named(page, tmp_path):
    page.set_viewport_size({"width": 380, "height": 1000})
    page.get_by_role("link", name="Solve tangrams").click()
    page.get_by_role("button", name="Build freely").click()
    expect(page.get_by_role("status")).to_have_text("0 actions. Saved.")
    (file,) = tmp_path.glob("workspace/recordings/*.json")
    start = read_recording(file).snapshots[0, 6, :3].mean(axis=0)
    end = start + 10 * np.sign(50 - start)
    device = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        touches = [dict(zip("xy", board_point(page, point), strict=True)) for point in points]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    page.get_by_label("What is it?").fill(MARKUP)
    page.get_by_role("button", name="Flip").click()
    expect(page.get_by_role("status")).to_have_text("2 actions. Saved.")
    assert read_recording(file).snapshots[-1, 6, :3].mean(axis=0) == pytest.approx(end, abs=3)
    page.get_by_role("link", name="Solve tangrams").click()
    expect(page.get_by_role("button", name=MARKUP)).to_contain_text("unfinished")
    assert page.evaluate("window.ran") is None
