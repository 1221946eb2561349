"""Starting a model and managing it, in a browser."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import blocks
import numpy as np
import pytest
from app_client import zipped
from browsing import MARKUP, fits_its_window
from places import STORED
from playwright.sync_api import expect

from sightlore.common.hub import REVISIONS

# The real download and checkpoint, with the block encoder made from them.
SERVE = """
import blocks, sightlore.cli
from sightlore.concepts.encoders import registry
registry._create, registry.choose_runtime = lambda *_: blocks.BlockEncoder(), lambda _: None
blocks.BlockEncoder.name = "owlvit"
sightlore.cli.main()
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_from_a_word_to_an_export(visit, server, stand_in, unhurried, photos):
    commons = stand_in(photos, rename=lambda caption: f"{caption} {MARKUP}", author=MARKUP)
    commons.routes["/w/api.php"] = lambda handler: (
        handler.reply(429, Retry_After=3) or commons.routes.clear()
    )
    server.folders = []
    page = visit()
    expect(page.get_by_label("Concept", exact=True)).to_be_focused()
    page.keyboard.type("dog")
    button(page, "Learn").dblclick()
    expect(page.get_by_text("for the service's rate limit")).to_be_visible()
    expect(page.get_by_label("Export only the sure photos")).to_be_checked()
    assert len(server.client.get("/api/jobs").json["jobs"]) == 1
    assert server.client.get("/api/jobs/1").json["photos"]

    page.get_by_role("link", name="Variants").click()
    expect(page.get_by_role("heading", name="dog: 4 variants")).to_be_visible()
    expect(page.locator("figcaption").first).to_contain_text(MARKUP)
    button(page, "Remove white dog").press("Enter")
    expect(page.get_by_role("heading", name="dog: 3 variants")).to_be_visible()
    page.get_by_role("button", name="Remove the photo").first.click()
    expect(page.get_by_role("button", name="Restore")).to_have_count(2)
    button(page, "Restore white dog").click()
    expect(page.get_by_role("heading", name="dog: 4 variants")).to_be_visible()

    page.set_viewport_size({"width": 360, "height": 700})
    assert fits_its_window(page)
    page.get_by_role("link", name="Detect").click()
    page.get_by_label("Choose a photo").set_input_files(photos / "IMG_0003.png")
    expect(page.get_by_role("listitem")).to_contain_text("black dog")
    assert fits_its_window(page)
    button(page, "Export").click()
    button(page.get_by_role("dialog"), "Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "report.csv" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Models").click()
    expect(page.locator(".cover img").first).to_have_js_property("naturalWidth", blocks.WIDTH)
    for action in ("Rename", "Delete"):
        page.get_by_role("button", name="More for").click()
        button(page, action).click()
        if action == "Rename":
            page.get_by_label("Name", exact=True).fill("hound")
        else:
            expect(page.get_by_role("heading", name="Delete hound?")).to_be_visible()
        button(page.get_by_role("dialog"), action).click()
        expect(page.get_by_role("link", name="dog", exact=True)).to_have_count(0)
    expect(page.get_by_text("There are no models yet")).to_be_visible()


@pytest.mark.parametrize("engine", ["chromium", "firefox"])
def test_a_zip_with_annotations_is_previewed_and_learned(visit, photos, tmp_path):
    photo, (box,) = blocks.paint(np.random.default_rng(3), [("dog", "white")])
    photo.save(tmp_path / "a.png")
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "dog"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [*box[:2], 30, 36]}],
    }
    files = {
        file.name: file.read_bytes() for file in [*photos.glob("IMG_00[0-3]*"), tmp_path / "a.png"]
    }
    (tmp_path / "yard.zip").write_bytes(zipped(files | {"boxes.json": json.dumps(coco)}))
    page = visit()
    expect(page.get_by_label("Photos from")).to_have_value(str(photos))
    page.get_by_label("Choose photos or a zip").set_input_files(tmp_path / "yard.zip")
    expect(page.get_by_label("Annotations found")).to_contain_text("1 box in 1 photo")
    expect(page.locator(".strip rect")).to_have_count(1)
    expect(page.get_by_label("Concept", exact=True)).to_have_value("dog")
    button(page, "Learn").click()
    expect(page.locator(".heading")).to_have_text("41 photos26 boxes · 1 checked")


def test_a_failure_keeps_the_form_and_leads_to_the_editor(visit, tmp_path):
    page = visit(viewport={"width": 380, "height": 800})
    page.get_by_label("Concept", exact=True).fill("zorble")
    page.get_by_label("Choose a folder").set_input_files(
        blocks.make_folder(tmp_path / "herd", 30, None)
    )
    button(page, "Learn").click()  # while the upload goes on
    expect(page.get_by_role("alert").first).to_contain_text("It did not work")
    assert fits_its_window(page) and "--" not in page.locator("main").inner_text()
    for way_back in (page.go_back, button(page, "Edit and try again").click):
        way_back()
        expect(page.get_by_label("Concept", exact=True)).to_have_value("zorble")
        expect(page.get_by_text("30 photos")).to_be_visible()
        assert fits_its_window(page)
        page.evaluate("location.hash = 'job/1'")
    button(page, "Box a few photos").click()
    expect(page.get_by_text("Box every object")).to_be_visible()


def test_teaching_by_a_drawn_box_among_odd_files(visit, server, tmp_path):
    photo, (cow, _) = blocks.paint(np.random.default_rng(2), [("cow", "black"), ("cat", "white")])
    photo.save(tmp_path / "daisy.tiff")
    (tmp_path / "broken.jpg").write_bytes(b"<html>")
    shutil.copy(STORED / "turned.heic", tmp_path)
    server.folders = []
    page = visit()
    page.get_by_label("Concept", exact=True).fill("x" * 101)
    button(page, "Learn").click()
    expect(page.get_by_role("alert")).to_contain_text("limit of 100")
    page.get_by_label("Concept", exact=True).fill(f"Daisy {MARKUP}")
    page.get_by_text("Teach it something of your own").click()
    names = ("broken.jpg", "turned.heic", "daisy.tiff")
    page.get_by_label("Example photos").set_input_files([tmp_path / name for name in names])
    expect(page.get_by_text("broken.jpg was not added")).to_be_visible()
    expect(image := page.get_by_alt_text("daisy.tiff")).to_have_js_property("naturalWidth", 96)
    expect(page.get_by_alt_text("turned.heic")).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_label("Photos from")).to_have_value("")
    button(page, "Discard").first.click()
    image.evaluate("image => image.scrollIntoView({block: 'center'})")
    area = image.bounding_box()
    scale = area["width"] / photo.width
    for (x, y), press in ((cow[:2], page.mouse.down), (cow[2:], page.mouse.up)):
        page.mouse.move(area["x"] + x * scale, area["y"] + y * scale)
        press()
    button(page, "Learn").click()
    expect(page.locator(".concept")).to_contain_text(f"Daisy {MARKUP}")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("Box, if you like")).to_have_value(", ".join(map(str, cow)))


def test_a_model_without_its_folder_shows_its_own_pictures(visit, server, pets):
    server.folders = []
    page = visit("review/pets")
    expect(page.get_by_text("Name it with serve --folder")).to_be_visible()
    expect(page.locator("figure img").first).to_have_js_property("naturalWidth", blocks.WIDTH)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Atlas").click()
    expect(page.locator("figure").first).to_be_in_viewport()
    assert fits_its_window(page)


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        name, commit = self.path.rpartition("/")[2], REVISIONS["google/owlvit-base-patch32"]
        content = json.dumps({"model_type": "owlvit", "file": name}).encode()
        self.send_response(
            200 if f"/google/owlvit-base-patch32/resolve/{commit}/" in self.path else 404
        )
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.server.fetched.append(self.path.rpartition("/")[2])
        self.wfile.write(self.do_HEAD())


def test_a_first_run_downloads_its_encoder(visit, photos, tmp_path):
    hub = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    hub.fetched = []
    threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "PYTHONPATH": os.pathsep.join([str(Path(blocks.__file__).parent), *sys.path]),
    }
    command = [sys.executable, "-c", SERVE, "serve", "--port", "0", "--folder", photos]
    with (
        hub,
        subprocess.Popen(
            command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
        ) as app,
    ):
        try:
            page = visit(address=next(line for line in app.stderr if "http://" in line).split()[-1])
            page.get_by_label("Concept", exact=True).fill("dog")
            page.keyboard.press("Enter")
            expect(page.locator(".heading")).to_contain_text(re.compile(r"150 photos9\d boxes"))
            page.evaluate("location.hash = 'job/1'")
            expect(page.get_by_text("Downloading google/owlvit-base-patch32")).to_be_visible()
        finally:
            app.terminate()
            hub.shutdown()
    assert sorted(hub.fetched) == ["config.json", "merges.txt", "model.safetensors", "vocab.json"]
