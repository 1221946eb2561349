"""Pre-training on puzzles left out, and progress on tans drawn over photos."""

import zipfile

import numpy as np
from common import parser, scratch
from PIL import Image, ImageDraw
from progress_common import fitted, row

from sightlore import tangram
from sightlore.common import defaults
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.geometry import BOARD
from sightlore.shapes.tangram.solution import COLOURS
from sightlore.shapes.training.ordering import kendall_tau

SIDE = 224


def over_photo(photo, variant, rng):
    solution, ground = generate_solution(rng), Image.open(photo).convert("RGB").resize((SIDE, SIDE))
    order = solution.order if variant == "fragment" else range(len(COLOURS))
    for tans in solution.trace(variant, rng):
        frame = ground.copy()
        for corners, tan in zip(tans * SIDE / BOARD, order, strict=False):
            ImageDraw.Draw(frame).polygon(corners.ravel().tolist(), COLOURS[tan])
        yield frame


def colour_tau(photos, variant, seed):
    rng, demos = np.random.default_rng(seed), scratch()
    photos = rng.permutation(photos)
    for k, photo in enumerate(photos[:10]):
        (demos / str(k)).mkdir()
        for step, frame in enumerate(over_photo(photo, variant, rng)):
            frame.save(demos / f"{k}/{step}.jpg", quality=90)
    model = fitted(demos, seed=seed)
    scores = ([model.score(frame) for frame in over_photo(p, variant, rng)] for p in photos[10:40])
    return np.mean([kendall_tau(np.array(each)) for each in scores])


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["colour", "pretrain"])
    chosen = arguments.parse_args()
    shapes, photos = chosen.data / "shapes", sorted((chosen.data / "photos/tagged").glob("*.jpg"))
    zipfile.ZipFile(shapes / "kilogram/kilogram.zip").extractall(kilogram := scratch())
    for variant in defaults.TRACE_VARIANTS:
        if chosen.only != "pretrain":
            print(
                row(f"Colour, {variant}", [[colour_tau(photos, variant, s)] for s in range(3)]),
                flush=True,
            )
        if chosen.only != "colour":
            sources, glove = [shapes / "tangram", kilogram], shapes / "glove/glove.6B.50d.txt.gz"
            print(
                variant,
                tangram.pretrain(
                    sources, out=scratch(), recipe="paper", variant=variant, glove=glove, steps=600
                ),
                flush=True,
            )


if __name__ == "__main__":
    main()
