import shutil
import threading
import zipfile

import numpy as np
import pytest
from blocks import paint
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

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
