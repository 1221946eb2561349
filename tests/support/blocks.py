"""A toy world with known answers: photos of coloured blocks, and an encoder that sees them.

A block's red value is its kind and its green value its style. The encoder knows the words in
KINDS and STYLES; any other word means nothing to it.
"""

import csv
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from sightlore.common.arrays import unit
from sightlore.common.boxes import iou
from sightlore.concepts import model
from sightlore.concepts.encoders import registry
from sightlore.concepts.encoders.owlvit.encoder import SCALES
from sightlore.concepts.encoders.owlvit.feature_map import text_weights
from sightlore.concepts.features.encoder import Proposals
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.features.regions import Features, Regions
from sightlore.concepts.training import collection
from sightlore.media.images import open_picture
from sightlore.pretrained.checkpoint import Checkpoint

KINDS = ("dog", "cat", "cow", "car")
STYLES = ("black", "white", "spotted")
WIDTH, HEIGHT = 96, 72
DIMENSIONS, REGIONS = 96, 24


def vector(word):
    return unit(np.random.default_rng(zlib.crc32(ascii(word).encode())).normal(size=DIMENSIONS))


def paint(rng, things):
    """`things` are up to two (kind, style) pairs. Returns the photo and their boxes."""
    noise = rng.integers(0, 200, (6, 8, 3), np.uint8)
    pixels = np.array(Image.fromarray(noise).resize((WIDTH, HEIGHT), Image.Resampling.NEAREST))
    boxes = []
    for half, (kind, style) in zip(rng.permutation(2), things, strict=False):
        x, y = int(half * 48 + rng.integers(0, 14)), int(rng.integers(0, 30))
        pixels[y : y + 36, x : x + 30] = (KINDS.index(kind) * 60, STYLES.index(style) * 60, 255)
        boxes.append((x, y, x + 30, y + 36))
    return Image.fromarray(pixels), boxes


def make_folder(folder, count=150, caption="A {style} {kind}.", kinds=KINDS, seed=0):
    """`caption` is a pattern, a function of (number, kind, style), or None for no text."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("file_name", "text")]
    for number in range(count):
        kind = kinds[0] if number % 2 else kinds[number // 2 % len(kinds)]
        style = STYLES[number % 3]
        name = f"IMG_{number:04}.png"
        paint(rng, [(kind, style)])[0].save(folder / name)
        if callable(caption):
            rows.append((name, caption(number, kind, style)))
        elif caption:
            rows.append((name, caption.format(kind=kind, style=style)))
    if caption:
        with (folder / "metadata.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


class BlockMap:
    def __init__(self, regions):
        self.regions = regions

    def propose(self):
        return Proposals(self.regions.boxes)

    def describe(self, proposals):
        return self.regions.take(iou(proposals.boxes, self.regions.boxes).argmax(axis=1))


def use_blocks(setattr=setattr):
    """Puts a block encoder in the place of every other, and returns it."""
    encoder = BlockEncoder()
    checkpoint = Checkpoint("blocks", "owlvit", Path(__file__).parent, {})
    setattr(Checkpoint, "weights_file", Path(__file__))
    setattr(registry, "find_checkpoint", lambda *_: checkpoint)
    setattr(registry, "choose_runtime", lambda _: None)
    setattr(registry, "_create", lambda *_: encoder)
    setattr(registry, "_OPEN", {})
    for user in (collection, model):
        setattr(user, "open_second_opinion", lambda _: BlockOpinion())
    return encoder


class BlockOpinion:
    """It sees the block in the middle of a crop, and takes any other word for something absent."""

    fingerprint = "blocks"

    def crops(self, photos, windows, *, keep=True):
        def look(photo, window):
            pixels = np.asarray(open_picture(photo).pixels)
            x, y = ((window[:2] + window[2:]) / 2 * pixels.shape[1::-1]).astype(int)
            red, green, _ = pixels[y, x]
            return 0.1 * vector(KINDS[red // 60 % 4]) + 0.04 * vector(STYLES[green // 60 % 3])

        return np.array(list(map(look, photos, windows)))

    def phrases(self, texts):
        def meaning(words):
            unknown = sum(word not in KINDS + STYLES for word in words)
            return 0.8**unknown * sum(
                (vector(w) for w in words if w in KINDS + STYLES), np.zeros(DIMENSIONS)
            )

        return np.array([meaning(text.removeprefix("a photo of a ").split()) for text in texts])


class BlockEncoder:
    name, side, fingerprint, cache_key = "blocks", 96, "blocks-1", "blocks-1"
    recipe, scales = 1, SCALES

    def __init__(self):
        self.encoded = 0
        self.fail_after = None
        self.ragged = False  # whether photos have different numbers of regions

    def prepare(self, streams, reporter):
        pass

    def encode(self, picture, *, streams):
        if self.encoded == self.fail_after:
            raise KeyboardInterrupt
        self.encoded += 1
        pixels = np.asarray(picture.pixels)
        rng = np.random.default_rng(zlib.crc32(pixels.tobytes()))
        corners = rng.uniform(0, 0.8, (REGIONS, 2))
        boxes = np.hstack([corners, corners + rng.uniform(0.03, 0.2, (REGIONS, 2))])
        looks = 0.7 * unit(rng.normal(size=(REGIONS, DIMENSIONS))) + 0.7 * vector("background")
        objectness = rng.normal(-5, 0.5, REGIONS)
        for k, colour in enumerate(np.unique(pixels[pixels[..., 2] == 255], axis=0)[:4]):
            rows, columns = np.nonzero((pixels == colour).all(axis=2))
            box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            boxes[k] = np.divide(box, picture.pixels.size * 2)
            kind, style = KINDS[colour[0] // 60 % 4], STYLES[colour[1] // 60 % 3]
            looks[k] = 0.5 * looks[k] + 0.6 * vector(kind) + 0.4 * vector(style)
            objectness[k] += 3.5
        features = Features.of(
            embeddings=11 * unit(looks), offsets=np.full(REGIONS, -6), objectness=objectness
        )
        count = rng.integers(4, REGIONS) if self.ragged else REGIONS
        return BlockMap(Regions(boxes, features, rng.normal(size=8)).take(np.arange(count)))

    def queries(self, nouns, *, quick=False, reporter=None):
        def meaning(noun):
            weights = [0.4 if word in STYLES else 1 for word in noun.split()]
            known = [w in KINDS + STYLES for w in noun.split()]
            vectors = [vector(word) for word in noun.split()]
            return unit(np.multiply(weights, np.where(known, 1, 0.2)) @ np.array(vectors))

        return Linear(text_weights(np.array(list(map(meaning, nouns)))), np.zeros(len(nouns)))
