"""How smoothly the app's grid scrolls, and how soon its editor shows the next photo, in Chromium.

The photos are synthetic, and so is the encoder: the pages are what is timed.
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from common import scratch
from playwright.sync_api import sync_playwright

import sightlore

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from app_client import eventually, is_settled
from blocks import make_folder, use_blocks
from browsing import Server

FRAME_TIMES = """async () => {
  const times = [];
  for (let k = 0; k < 300; k++) {
    times.push(await new Promise(requestAnimationFrame));
    scrollBy(0, 40);
  }
  return times.slice(1).map((time, k) => time - times[k]);
}"""
TIME_TO_NEXT = """() => new Promise((done) => {
  const stage = document.querySelector(".stage"), before = stage.dataset.shown;
  const start = performance.now();
  const wait = () => (stage.dataset.shown ?? before) === before
    ? requestAnimationFrame(wait) : done(performance.now() - start);
  document.querySelector(".done").click();
  wait();
})"""


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--photos", type=int, default=10_000)
    count = arguments.parse_args().photos
    os.environ["SIGHTLORE_CACHE"] = str(scratch())
    use_blocks()
    server = Server(scratch())
    server.folders = [photos := make_folder(scratch(), count)]
    sightlore.learn("dog", source=photos, out=server.root / "models/dog", max_photos=500)
    client = server.start().client
    eventually(lambda: is_settled(client.get("/api/models/dog/review").json), "the boxes")

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{server.address}#review/dog")
        page.locator(".tile").first.wait_for()
        report(f"A frame of the grid of {count:,} photos", page.evaluate(FRAME_TIMES))
        page.goto(f"{server.address}#edit/dog/next")
        page.locator(".stage[data-shown]").wait_for()
        waits = []
        for _ in range(20):
            time.sleep(1)  # a person looks at the photo, while the model learns
            waits.append(page.evaluate(TIME_TO_NEXT))
        report("The next photo to check", waits)
    server.stop()


def report(label: str, milliseconds: list[float]) -> None:
    median, slow = np.quantile(milliseconds, [0.5, 0.95])
    print(f"{label}: {median:.0f} ms, and {slow:.0f} ms at the 95th percentile", flush=True)


if __name__ == "__main__":
    main()
