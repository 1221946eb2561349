"""Run the manual's blocks, and make its pictures from what they write.

Needs the `dev` extra and Chromium.
"""

import argparse
import csv
import io
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Page, sync_playwright
from snippets import DOCS, run_page

import sightlore
from sightlore.synthetic.pictures import draw_one

PICTURES = DOCS / "pictures"
# The tutorial makes what the other pages use.
PAGES = """tutorial learning teaching correcting detecting actions comparing evaluating exports
scale app python fewshot fewshot-pages fewshot-training progress folding tidying tangram""".split()
UNFINISHED = ("unlearned_edits", "stale")
GAP = 8
MAX_BYTES = 200_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voc-model", type=Path, help="of VOC's classes, for the real photos")
    parser.add_argument("--work", type=Path, help="keeps the blocks' files, to use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = options.work or Path(temporary, "work")
        if not work.exists():
            work.mkdir(parents=True)
            for page in PAGES:
                print(f"Running {page}.md", file=sys.stderr)
                run_page(DOCS / f"{page}.md", work)
        concept_pictures(work)
        shape_pictures(work)
        screenshots(work)
    if options.voc_model:
        real_photos(sightlore.load(options.voc_model))


def concept_pictures(work: Path) -> None:
    with (work / "photos/metadata.csv").open(encoding="utf-8") as table:
        captions = {row["file_name"]: row["text"] for row in csv.DictReader(table)}
    names = [f"{k:03}.png" for k in (1, 2, 3, 17, 13, 44)]
    tiles = [captioned(Image.open(work / "photos" / name), captions[name]) for name in names]
    save(grid(tiles, columns=3), "photos.jpg")
    for name, folder, numbers in (
        ("before", "before", (2, 13, 44, 17)),
        ("after", "after", (2, 13, 44, 17)),
        ("detect", "found", (0, 1, 2, 3)),
        ("examples", "mascots", (12, 20, 1, 64)),
    ):
        save(
            grid([Image.open(work / folder / f"{k:03}-boxes.jpg") for k in numbers]), f"{name}.jpg"
        )
    save(Image.open(work / "sheet.jpg"), "sheet.jpg")
    save(Image.open(work / "car.png"), "timeline.png")


def shape_pictures(work: Path) -> None:
    recogniser = sightlore.fewshot.load(work / "recogniser")
    examples, guesses = [], []
    for name in recogniser.classes:
        examples.append(captioned(Image.open(work / f"symbols/{name}/1.png"), name))
        guess = recogniser.predict(shaky := work / f"shaky/{name}.png")
        guesses.append(captioned(Image.open(shaky), f"{guess.label} {guess.confidence:.2f}"))
    save(grid(examples + guesses, columns=len(examples)), "symbols.png")

    frames = [
        captioned(Image.open(frame.file).resize((112, 112)), f"{frame.score:.2f}")
        for frame in sightlore.progress.load(work / "solved").score_each(work / "unseen")
    ]
    save(grid(frames), "progress.png")
    save(Image.open(work / "plan/plan.png"), "fold.png")
    save(Image.open(work / "found-symbols/page-boxes.jpg"), "page.jpg")
    save(Image.open(work / "solutions/figure/solution.png"), "solution.png")
    save(Image.open(work / "tidied/tidy.png"), "tidy.png")
    save(Image.open(work / "weights/loss.png"), "loss.png")


def screenshots(work: Path) -> None:
    with sync_playwright() as playwright, served(work) as address:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page()

        def shoot(name: str, height: int, width: int = 1100) -> None:
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_timeout(1500)  # for the thumbnails
            save(Image.open(io.BytesIO(page.screenshot())), name)

        page.goto((work / "birds/atlas.html").resolve().as_uri())
        shoot("atlas.jpg", 1250)
        check_some_photos(page, address)
        page.goto(f"{address}#review/birds?concept=bird")
        shoot("review.jpg", 860, width=1280)
        page.locator(".tile a").nth(4).click()
        page.get_by_role("list", name="Boxes").get_by_role("button").first.click()
        shoot("editor.jpg", 640)
        page.goto(f"{address}#tangram")
        page.get_by_text("flying bird").first.click()
        page.get_by_role("button", name="Hint").click()
        shoot("label.png", 680)


def check_some_photos(page: Page, address: str) -> None:
    """Play the reviewer, with the drawings' true boxes."""
    rng, api = random.Random(0), f"{address}api/models/birds"
    drawings = {f"{k:03}.png": draw_one(rng) for k in range(150)}
    photos = page.request.get(f"{api}/photos").json()["photos"]
    for first in range(4):
        edits = []
        for photo in photos[first::12]:
            drawing = drawings[photo["file"]]
            new = {"concept": "bird", "box": list(map(float, drawing.xyxy))}
            edits.append({"photo": photo["id"], "action": "empty"})
            if "bird" in drawing.figure:
                edits.append({"photo": photo["id"], "action": "put", "new": new})
        page.request.post(f"{api}/edits", data={"edits": edits})
        while any(map(page.request.get(f"{api}/review").json().get, UNFINISHED)):
            page.wait_for_timeout(500)


@contextmanager
def served(work: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "sightlore", "serve", "--folder", "photos", "--port", "0"]
    with subprocess.Popen(command, cwd=work, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "http://" in line).split()[-1]
        finally:
            server.terminate()


def real_photos(model: sightlore.Model) -> None:
    """scikit-image's samples. The astronaut is NASA's, in the public domain; the others are CC0."""
    from skimage import data

    astronaut = Image.fromarray(data.astronaut()).resize((400, 400))
    cat = Image.fromarray(data.chelsea()).resize((601, 400))
    # Each is detected alone. They are drawn as one picture, which gets larger labels.
    left = astronaut.width + GAP
    found = model.detect(astronaut) + [shifted(each, left) for each in model.detect(cat)]
    save(sightlore.draw(grid([astronaut, cat]), found), "result.jpg")
    photographer = Image.fromarray(data.camera()).convert("RGB")
    save(sightlore.draw(photographer, model.detect(photographer)), "parts.jpg")


def shifted(found: sightlore.Detection, by: int) -> sightlore.Detection:
    def moved(boxed):
        x0, y0, x1, y1 = boxed.box
        return replace(boxed, box=(x0 + by, y0, x1 + by, y1))

    return replace(moved(found), parts=tuple(map(moved, found.parts)))


def captioned(image: Image.Image, text: str) -> Image.Image:
    tile = Image.new("RGB", (image.width, image.height + 24), "white")
    tile.paste(image)
    place, font = (image.width / 2, image.height + 12), ImageFont.load_default(14)
    ImageDraw.Draw(tile).text(place, text, "black", font, anchor="mm")
    return tile


def grid(tiles: Sequence[Image.Image], columns: int | None = None) -> Image.Image:
    columns = columns or len(tiles)
    rows = [tiles[k : k + columns] for k in range(0, len(tiles), columns)]
    width, step = sum(tile.width + GAP for tile in rows[0]), tiles[0].height + GAP
    sheet = Image.new("RGB", (width - GAP, len(rows) * step - GAP), "white")
    for k, row in enumerate(rows):
        left = 0
        for tile in row:
            sheet.paste(tile, (left, k * step))
            left += tile.width + GAP
    return sheet


def save(image: Image.Image, name: str) -> None:
    path, image = PICTURES / name, image.convert("RGB")
    if path.suffix == ".png":
        image.quantize(128).save(path, optimize=True)
    else:
        image.save(path, quality=82, subsampling=0, optimize=True)
    if path.stat().st_size > MAX_BYTES:
        raise SystemExit(f"{path} is over {MAX_BYTES:,} bytes. Make it smaller.")


if __name__ == "__main__":
    main()
