"""Learn a made-up word for "dog" from a loopback stand-in for Commons, then export the dataset."""

import os
import re
import sys
import time
from pathlib import Path

from accuracy import QUIET, renamed
from common import parser, scratch

import sightlore

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from stand_in import StandIn

WORD = "wuggle"


def main() -> None:
    photos = parser(__doc__).parse_args().data / "photos"

    def rename(caption: str) -> str:
        return re.sub(r"(?i)\bdog(s?)\b", rf"{WORD}\1", caption)

    for failing in (0, 0.2):
        with StandIn(photos / "captioned", rename=rename, failing=failing) as server:
            os.environ.update(server.settings, SIGHTLORE_CONTACT="benchmark@example.org")
            start = time.perf_counter()
            model = sightlore.learn(WORD, out=scratch(), reporter=QUIET)
            seconds = time.perf_counter() - start
        concept = model.concepts[0]
        precision = renamed(model, ["dog"]).evaluate(photos / "voc-test").mean_average_precision
        print(
            f"{failing:.0%} of downloads failing: dog AP {precision:.1f}, {seconds:.0f} s, "
            f"{len(server.asked('/w/'))} searches, {concept.photos} photos of it, "
            f"{len(concept.senses)} senses, {len(concept.variants) - 1} variants: "
            f"{', '.join(variant.name for variant in concept.variants[1:])}",
            flush=True,
        )


if __name__ == "__main__":
    main()
