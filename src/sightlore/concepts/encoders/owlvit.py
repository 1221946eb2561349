"""OWL-ViT as a region encoder."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats, Ints, unit
from sightlore.common.cache import Cache, file_digest
from sightlore.common.parallel import core_count
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.checkpoint import OWLVIT, find_checkpoint
from sightlore.concepts.encoders.runtime import CPU_FLOAT, OnnxModel, open_session
from sightlore.concepts.features.regions import Regions
from sightlore.media.images import Picture

if TYPE_CHECKING:
    from sightlore.concepts.encoders.onnx_graph import Graph

# Raise RECIPE when the graphs or the resizing change, so that caches are made again. Raise LAYOUT
# as well when the features change their meaning, which stored models depend on.
RECIPE = 2
LAYOUT = 1
KEPT_REGIONS = 64
ENLARGEMENT = 2
PATCH_SHARES = (196 / 576, 432 / 576)  # the least and most of the full grid that a photo gets
FAST_PATCH_SHARES = (150 / 576, 150 / 576)
MIN_SIDE = 5  # patches
MAX_TEXT_TOKENS = 16
PROMPTS = ("a {}", "a photo of a {}", "itap of a {}.", "a photo of the small {}.")
# OWL-ViT has no objectness of its own, so a region's best logit over broad nouns stands in.
BROAD_NOUNS = """object thing animal person vehicle furniture plant food tool container device
clothing building toy""".split()
# A configuration may leave out what is the same as in OWL-ViT B/32.
_DEFAULTS = {
    "vision_config": {
        "hidden_size": 768,
        "num_attention_heads": 12,
        "num_hidden_layers": 12,
        "image_size": 768,
        "patch_size": 32,
    },
    "text_config": {"hidden_size": 512, "num_attention_heads": 8, "num_hidden_layers": 12},
}


class OwlVit:
    knows_objects = True

    def __init__(self, name: str, reporter: Reporter, fast: bool = False) -> None:
        self._checkpoint = find_checkpoint(name, OWLVIT, reporter)
        self._vision, self._text = (
            _DEFAULTS[k] | self._checkpoint.config.get(k, {}) for k in _DEFAULTS
        )
        self._patch_shares = FAST_PATCH_SHARES if fast else PATCH_SHARES
        self._reporter = reporter
        self._network = OnnxModel(self._vision_graph, reporter)
        self._lock = threading.Lock()
        self.name = self._checkpoint.name
        self._grid: int = self._vision["image_size"] // self._vision["patch_size"]
        self.side: int = self._vision["image_size"] * (2 if fast else 3) // 4

    @cached_property
    def fingerprint(self) -> str:
        return f"owlvit-{LAYOUT}-{file_digest(self._checkpoint.weights_file)[:16]}"

    @cached_property
    def cache_key(self) -> str:
        return self._graph_key + "-fast" * (self._patch_shares != PATCH_SHARES)

    @cached_property
    def _graph_key(self) -> str:
        return f"{self.fingerprint}-{RECIPE}-{self._network.precision}"

    def encode(self, picture: Picture, *, streams: int) -> Regions:
        patch, grid = self._vision["patch_size"], self._grid
        columns, rows = patch_grid(picture.width, picture.height, patch, grid, self._patch_shares)
        pixels = picture.pixels.resize((columns * patch, rows * patch), Image.Resampling.BICUBIC)
        patches = np.asarray(pixels).reshape(rows, patch, columns, patch * 3).swapaxes(1, 2)
        # OWL-ViT was trained with photos in the top left corner of a padded square. So positions
        # are those of that corner, and the padding is left out.
        cells = np.add.outer(grid * np.arange(rows), np.arange(columns), dtype=np.int64)
        with self._lock:
            broad_nouns = self._broad_nouns
        session = self._network.session(self._graph_key, streams)
        inputs = {"patches": patches.reshape(rows * columns, -1), "cells": cells.ravel()}
        outputs = session.run(["boxes", "embeddings", "shift", "scale", "scene"], inputs)
        return likeliest_regions(outputs, broad_nouns, np.array([columns, rows]) / grid)

    def queries(self, nouns: Sequence[str], *, quick: bool = False) -> Floats:
        prompts = PROMPTS[:1] if quick else PROMPTS
        embeddings = self._embed([prompt.format(noun) for noun in nouns for prompt in prompts])
        embeddings = unit(embeddings.reshape(len(nouns), len(prompts), -1).mean(axis=1))
        # Features are (embedding * scale, shift * scale, objectness), and then comes the bias.
        rest = np.tile(np.array([1, 0, 0], np.float32), (len(nouns), 1))
        return np.hstack([embeddings, rest]).T

    def add_regions(self, graph: "Graph", photo: str) -> tuple[str, str, str]:
        from sightlore.concepts.encoders.owlvit_export import add_regions

        with self._checkpoint.weights() as weights:
            return add_regions(
                graph, photo, weights, self._vision, self._patch_shares, self._broad_nouns
            )

    @cached_property
    def _broad_nouns(self) -> Floats:
        return self._embed([f"a photo of a {noun}" for noun in BROAD_NOUNS])

    def _embed(self, texts: Sequence[str]) -> Floats:
        cache = Cache(f"texts-{self.fingerprint}")
        stored = {text: cache.get(ascii(text)) for text in texts}
        by_length: dict[int, dict[str, Ints]] = defaultdict(dict)
        for text in (text for text, value in stored.items() if value is None):
            tokens = np.array(self._tokenizer.encode(text).ids, np.int64)
            by_length[len(tokens)][text] = tokens
        batches = [
            list(group.items())[start : start + 64]
            for group in by_length.values()
            for start in range(0, len(group), 64)
        ]
        for batch in self._reporter.track(batches, "Reading phrases", len(batches)):
            (rows,) = self._text_session.run(None, {"tokens": np.stack([ids for _, ids in batch])})
            for (text, _), row in zip(batch, rows, strict=True):
                stored[text] = value = row.tobytes()
                cache.put(ascii(text), value)
        return np.stack([np.frombuffer(stored[text] or b"", np.float32) for text in texts])

    @cached_property
    def _tokenizer(self) -> Any:
        from sightlore.concepts.encoders.clip_tokenizer import clip_tokenizer

        return clip_tokenizer(self._checkpoint.folder, MAX_TEXT_TOKENS)

    @cached_property
    def _text_session(self) -> Any:
        from sightlore.concepts.encoders.owlvit_graphs import text_graph

        with self._checkpoint.weights() as weights:
            graph = text_graph(weights, self._text)
        return open_session(graph, CPU_FLOAT, core_count())

    def _vision_graph(self, quantised: bool) -> bytes:
        from sightlore.concepts.encoders.owlvit_graphs import vision_graph

        with self._checkpoint.weights() as weights:
            return vision_graph(weights, self._vision, quantised, self._reporter)


def patch_grid(
    width: int, height: int, patch: int, grid: int, shares: tuple[float, float]
) -> tuple[int, int]:
    """Columns and rows in the photo's own shape, enlarging it about twice, within limits."""
    fewest, most = (share * grid**2 for share in shares)
    count = min(most, max(fewest, ENLARGEMENT**2 * width * height / patch**2))
    density = (count / width / height) ** 0.5
    columns, rows = (min(grid, max(MIN_SIDE, round(side * density))) for side in (width, height))
    return columns, rows


def rank_penalty(count: int) -> Floats:
    """Regions come most attended first, which speaks for objects that no broad noun fits."""
    return np.asarray(0.5 * np.log1p(np.arange(count)))


def likeliest_regions(outputs: Sequence[Floats], broad_nouns: Floats, extent: Floats) -> Regions:
    """`extent` is the part of the full grid's width and height that the photo covers."""
    centre_size, embeddings, shift, scale, scene = outputs
    # Not a BLAS call: that would start threads to compete with the other streams.
    likeness = np.einsum("rd,nd->rn", embeddings, broad_nouns).max(axis=1, keepdims=True)
    features = np.hstack([embeddings, shift, likeness + shift]) * scale
    centre, half = centre_size[:, :2] / extent, centre_size[:, 2:] / extent / 2
    boxes = np.hstack([centre - half, centre + half]).clip(0, 1)
    promise = features[:, -1] - rank_penalty(len(features))
    kept = np.argsort(-promise)[:KEPT_REGIONS]
    return Regions(boxes[kept], features[kept], scene)
