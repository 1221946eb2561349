"""Remake the shipped model of folding, from generated garments that are folded by rule."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from sightlore import progress
from sightlore.common.locks import LOCK_FILE
from sightlore.shapes.folding.garment import Garment
from sightlore.shapes.folding.simulator import FOLDS, SIDE, Fold
from sightlore.shapes.progress.model import save

GARMENTS, CANVAS = 90, 400
LONGEST_FOLDED = 36  # pixels of the simulator


def top(rng):
    """The polygons of a garment's right half, in body lengths; and half its body's width."""
    body, hem, arm = rng.uniform(0.26, 0.42), rng.uniform(0.95, 1.15), rng.uniform(0.16, 0.26)
    reach = rng.choice([rng.uniform(0.22, 0.4), rng.uniform(0.7, 0.95)])
    droop = np.radians(rng.uniform(60, 80) if reach > 0.5 else rng.uniform(15, 65))
    along, down = (
        np.array([np.cos(droop), np.sin(droop)]),
        np.array([-np.sin(droop), np.cos(droop)]),
    )
    shoulder = np.array([body, 0.07])
    cuff = shoulder + reach * along
    sleeve = [
        shoulder,
        cuff,
        cuff + down * arm * (0.6 if reach > 0.5 else 1),
        shoulder + down * arm,
    ]
    return [[(0, rng.uniform(0, 0.12)), (0.12, 0), shoulder, (body * hem, 1), (0, 1)], sleeve], body


def trousers(rng):
    waist = rng.choice([rng.uniform(0.14, 0.22), rng.uniform(0.35, 0.5)], p=[0.75, 0.25])
    crotch, gap = min(0.7, waist * rng.uniform(1.5, 2)), rng.uniform(0.02, 0.12)
    leg = waist * rng.uniform(0.6, 1.3)
    return [[(0, 0), (waist, 0), (1.2 * waist, crotch), (gap + leg, 1), (gap, 1), (0, crotch)]], 0


def dress(rng):
    chest, hem = rng.uniform(0.14, 0.22), rng.uniform(0.2, 0.42)
    bodice = [(0, 0.08), (0.08, 0), (chest * rng.uniform(0.8, 1.4), 0.05), (chest, 0.2)]
    return [[*bodice, (0.8 * chest, 0.4), (hem, 0.97), (0, 1)]], chest if hem > 1.7 * chest else 0


def demonstration(kind, rng):
    """Sleeves or a skirt's sides go in, or else it is halved. Then it is halved until small."""
    (polygons, body), image = kind(rng), Image.new("1", (CANVAS, CANVAS))
    for polygon in polygons:
        for side in (1, -1):
            corners = np.array(polygon, float) * (side, 1)
            corners += rng.normal(0, 0.012, corners.shape) * (abs(corners[:, :1]) > 0)
            ImageDraw.Draw(image).polygon((corners * 180 + (CANVAS / 2, 100)).ravel().tolist(), 1)
    garment = Garment.in_photo(None, np.asarray(image), image.size)
    states, half = [garment.cloth], body * 180 * SIDE / 2 / garment.square[2]
    reach = 7 * int(np.clip(round(half / 7 - 0.2), 2, 3))
    for line in rng.permutation([42 - reach, 42 + reach]) if body else [42]:
        states.append(Fold("column", int(line)).apply(states[-1]))
    while True:
        rows, columns = np.nonzero(states[-1])
        axis, places = ("row", rows) if np.ptp(rows) >= np.ptp(columns) else ("column", columns)
        if np.ptp(places) < LONGEST_FOLDED:
            return states
        middle = (places.min() + places.max()) / 2
        fold = min((f for f in FOLDS if f.axis == axis), key=lambda f: abs(f.line - middle))
        states.append(fold.apply(states[-1]))


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("out", type=Path, help="the model's folder")
    out, rng = arguments.parse_args().out, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as demos:
        for number in range(GARMENTS):
            Path(demos, str(number)).mkdir()
            kind = (top, trousers, top, dress, top)[number % 5]
            for step, cloth in enumerate(demonstration(kind, rng)):
                Image.fromarray(~cloth).save(Path(demos, str(number), f"{step}.png"))
        model = progress.fit(demos, out=out)
    print("Kendall's tau:", np.mean(list(model.facts.left_out.values())))
    save(model._ensemble.half(), replace(model.facts, left_out={}), out)
    (out / LOCK_FILE).unlink(missing_ok=True)


if __name__ == "__main__":
    main()
