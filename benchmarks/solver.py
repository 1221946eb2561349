"""`tangram solve` on KiloGram's silhouettes: drawn, and as tilted photos of coloured tans."""

import io
import time

import cv2
import numpy as np
from common import parser
from PIL import Image, ImageDraw

from sightlore import Reporter, tangram
from sightlore.shapes.tangram.readers import read_solutions
from sightlore.shapes.tangram.solution import COLOURS

SIDE = 512


def painted(tans, colours, ground):
    image = Image.new("RGB", (2 * SIDE, 2 * SIDE), ground)
    for corners, colour in zip(tans, colours, strict=True):
        ImageDraw.Draw(image).polygon((2 * np.ravel(corners) - 0.5).tolist(), colour)
    return image.reduce(2)


def mask(tans):
    return np.asarray(painted(tans, ["white"] * 7, "black"))[..., 0] > 127


def drawn(tans, rng):
    return painted(tans, ["black"] * 7, "white"), tans


def photographed(tans, rng):
    """Turned and tilted, with seams, uneven light and grain."""
    square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * SIDE
    tilt = cv2.getPerspectiveTransform(square, np.float32(square + rng.uniform(-30, 30, (4, 2))))
    turn = np.vstack(
        [cv2.getRotationMatrix2D((SIDE / 2,) * 2, rng.uniform(0, 360), 0.8), (0, 0, 1)]
    )
    tans = cv2.perspectiveTransform(tans, tilt @ turn)
    middles = tans.mean(axis=1, keepdims=True)
    image = np.float32(painted(middles + 0.98 * (tans - middles), COLOURS, "#d8d0c0"))
    light = 1 - 0.3 * np.linspace(0, 1, SIDE)[:, None, None] ** 2
    grainy = (image * light + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(grainy).save(jpeg := io.BytesIO(), "JPEG")
    return Image.open(jpeg), tans


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--every", type=int, nargs=2, default=(1, 1), help="drawn, photographed")
    chosen, rng = arguments.parse_args(), np.random.default_rng(0)
    figures = read_solutions([chosen.data / "shapes/kilogram/kilogram.zip"], Reporter())
    print("| | Figures | IoU of 0.95 or more | Called solved | Median, s | Slowest, s |")
    for show, every in zip((drawn, photographed), chosen.every, strict=True):
        rows = []
        for figure in figures[::every]:
            zoom = 0.85 * SIDE / np.ptp(figure.layout, axis=(0, 1)).max()
            image, tans = show((figure.layout - 50) * zoom + SIDE / 2, rng)
            start = time.process_time()
            found = tangram.solve(image)
            seconds, true, laid = time.process_time() - start, mask(tans), mask(found.tans)
            rows.append(((true & laid).sum() / (true | laid).sum() >= 0.95, found.solved, seconds))
        right, solved, seconds = np.transpose(rows)
        shares = f"{right.mean():.1%} | {solved.mean():.1%}"
        times = f"{np.median(seconds):.2f} | {seconds.max():.1f}"
        print(f"| {show.__name__} | {len(rows)} | {shares} | {times} |", flush=True)


if __name__ == "__main__":
    main()
