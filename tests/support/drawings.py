"""Small drawings and demonstrations with known answers."""

import numpy as np
from PIL import Image, ImageDraw

STROKES = {
    "zed": [[(0, 0), (1, 0), (0, 1), (1, 1)]],
    "cross": [[(0.5, 0), (0.5, 1)], [(0, 0.5), (1, 0.5)]],
    "triangle": [[(0.5, 0), (1, 1), (0, 1), (0.5, 0)]],
    "hook": [[(1, 0), (1, 1), (0.2, 1), (0.2, 0.6)]],
    "ladder": [
        [(0.2, 0), (0.2, 1)],
        [(0.8, 0), (0.8, 1)],
        [(0.2, 0.3), (0.8, 0.3)],
        [(0.2, 0.7), (0.8, 0.7)],
    ],
    "wave": [[(0, 0.7), (0.25, 0.3), (0.5, 0.7), (0.75, 0.3), (1, 0.7)]],
}


def symbol(
    name, seed=0, size=(100, 100), box=(20, 20, 60), pen=3, ink="black", ground="white", mode="RGB"
):
    rng, image = np.random.default_rng(seed), Image.new(mode, size, ground)
    left, top, side = box
    for stroke in STROKES[name]:
        points = (np.array(stroke) + rng.normal(0, 0.03, (len(stroke), 2))) * side + (left, top)
        ImageDraw.Draw(image).line(points.ravel().tolist(), ink, pen)
    return image


def class_folders(root, names=tuple(STROKES), each=1, seed=0):
    for name in names:
        (root / name).mkdir(parents=True, exist_ok=True)
        for k in range(seed, seed + each):
            symbol(name, k).save(root / name / f"{k}.png")
    return root


def disc(share, seed=0, size=64, ink=0):
    """It grows with `share`."""
    x, y = size * np.random.default_rng(seed).uniform(0.42, 0.58, 2)
    image = Image.new("L", (size, size), 255 - ink)
    ImageDraw.Draw(image).circle((x, y), size * (0.06 + 0.28 * share), ink)
    return image


def demonstrations(root, frame=disc, count=4, steps=11):
    for k in range(count):
        (root / f"demo{k}").mkdir(parents=True)
        for step in range(steps):
            frame(step / (steps - 1), k).save(root / f"demo{k}/{step + 1}.png")
    return root


SHIRT_FOLDS = (("column", 28), ("column", 56), ("row", 42))


def shirt(seed):
    top, bottom, sleeve = np.random.default_rng(seed).integers((12, 66, 8), (18, 72, 14))
    cloth = np.zeros((84, 84), bool)
    cloth[top:bottom, 28:57] = cloth[top : top + 14, sleeve : 85 - sleeve] = True
    return cloth
