"""OWL-ViT as an encoder."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
from PIL import Image

from sightlore.common.arrays import Floats, Ints, namespace, unit
from sightlore.common.cache import file_digest
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.owlvit.feature_map import OwlVitMap, Tokens, text_weights
from sightlore.concepts.encoders.owlvit.text_tower import embed_texts
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.features.scales import Scales, TextScales
from sightlore.media.images import Picture
from sightlore.media.resizing import cut_patches
from sightlore.pretrained.checkpoint import Checkpoint
from sightlore.pretrained.runtime import OnnxModel, Run, Runtime

# Raise RECIPE when the graphs, the resizing or the proposals change, so that caches and indexes are
# made again. Raise LAYOUT as well when the features change their meaning, which models depend on.
RECIPE = 2
LAYOUT = 1
ENLARGEMENT = 2
PATCH_SHARES = (196 / 576, 432 / 576)  # the least and most of the full grid that a photo gets
FAST_PATCH_SHARES = (150 / 576, 150 / 576)
FAST_TOKEN_SIDE = 2 / 3  # of the full grid's
MIN_SIDE = 5  # patches
PROMPTS = ("a {}", "a photo of a {}", "itap of a {}.", "a photo of the small {}.")
BROAD_NOUNS = """object thing animal person vehicle furniture plant food tool container device
clothing building toy""".split()
# A configuration may leave out what is the same as in OWL-ViT B/32.
_DEFAULTS = {
    "hidden_size": 768,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "image_size": 768,
    "patch_size": 32,
}
# Chosen by cross-validation on photos with true boxes. Half or twice a penalty does about as well.
SCALES = Scales(
    text=TextScales(
        objectness_weight=-0.25,
        bias=-0.6,
        known=-2.0,
        likely=-1.4,
        sure=-0.3,
        rival_margin=0.3,
        same_noun=-1.5,
        similar_noun=-2.0,
        synonym_margin=1.0,
        companion_margin=0.5,
        look_alike_margin=0.6,
        part=Calibration(1.6, -2.5),
        attached=Calibration(1.5, -3.0),
        actor_slope=4.0,
        noun_slope=2.5,
    ),
    l2_from_text=60.0,
    l2_from_scratch=20.0,
    l2_offset=900.0,
    l2_objectness=100.0,
    calibration=Calibration(1.45, -0.5),
    examples_middle=(0.3, -1.0),
    same_kind_cosine=0.45,
    regions_are_objects=True,
    scenery_cost=0.0,
)


class OwlVit:
    scales = SCALES

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, fast: bool) -> None:
        self._checkpoint, self._fast = checkpoint, fast
        self._config = _DEFAULTS | checkpoint.config.get("vision_config", {})
        self.name, self.recipe = checkpoint.name, RECIPE
        self.side: int = self._config["image_size"] * (2 if fast else 3) // 4
        self.fingerprint = f"owlvit-{LAYOUT}-{file_digest(checkpoint.weights_file)[:16]}"
        self.network = OnnxModel(f"{self.fingerprint}-{RECIPE}", self._graph, runtime)
        self.cache_key = self.network.key + "-fast" * fast
        every_token = partial(self._graph, every_token=True)
        self.token_network = OnnxModel(f"{self.fingerprint}-{RECIPE}-all", every_token, runtime)
        self.token_key = self.token_network.key + "-fast" * fast
        self._full: int = self._config["image_size"] // self._config["patch_size"]

    def prepare(self, streams: int, reporter: Reporter) -> None:
        self.network.session(streams, reporter)

    def encode(self, picture: Picture, *, streams: int) -> OwlVitMap:
        size = np.array([picture.height, picture.width])
        return self.forward(picture.pixels, size, self.network.runner(streams))

    def forward(self, image: Image.Image, size: Ints, run: Run) -> OwlVitMap:
        """`size` is the photo's height and width. An export traces this."""
        shares = FAST_PATCH_SHARES if self._fast else PATCH_SHARES
        return self._run(
            image, patch_grid(size, self._config["patch_size"], self._full, shares), run
        )[0]

    def tokens(self, image: Image.Image, shape: Floats, run: Run) -> Tokens:
        """`run` runs `token_network`. `shape` is height and width, where 1 fills the grid."""
        xp, side = namespace(shape), self._full * (FAST_TOKEN_SIDE if self._fast else 1)
        grid = xp.astype(xp.clip(xp.round(shape * side), MIN_SIDE, self._full), xp.int64)
        feature_map, out = self._run(image, grid, run)
        regions = feature_map.every_region
        return Tokens(
            out["hidden"], regions.features.matrix, out["priors"], regions.boxes, feature_map.extent
        )

    def box_head(self) -> list[tuple[Floats, Floats]]:
        """The published layers: each one's weight (outputs, inputs) and bias."""
        with self._checkpoint.weights() as weights:
            return [weights.scaling(f"box_head.dense{k}") for k in range(3)]

    def _run(
        self, image: Image.Image, grid: Ints, run: Run
    ) -> tuple[OwlVitMap, Mapping[str, Floats]]:
        xp = namespace(grid)
        # OWL-ViT was trained with photos in the top left corner of a padded square. So positions
        # are those of that corner, and the padding is left out.
        cells = xp.reshape(self._full * xp.arange(grid[0])[:, None] + xp.arange(grid[1]), (-1,))
        out = run({"patches": cut_patches(image, grid, self._config["patch_size"]), "cells": cells})
        extent = xp.astype(xp.flip(grid), xp.float32) / self._full
        tokens = out["boxes"], out["embeddings"], out["shift"], out["scale"]
        return OwlVitMap(*tokens, out["scene"], extent, self._broad_nouns), out

    def queries(
        self, nouns: Sequence[str], *, quick: bool = False, reporter: Reporter | None = None
    ) -> Linear:
        prompts = PROMPTS[:1] if quick else PROMPTS
        embeddings = self._embed([prompt.format(n) for n in nouns for prompt in prompts], reporter)
        embeddings = unit(embeddings.reshape(len(nouns), len(prompts), -1).mean(axis=1))
        return Linear(text_weights(embeddings), np.zeros(len(nouns)))

    @cached_property
    def _broad_nouns(self) -> Floats:
        return self._embed([f"a photo of a {noun}" for noun in BROAD_NOUNS])

    def _embed(self, texts: Sequence[str], reporter: Reporter | None = None) -> Floats:
        return embed_texts(
            texts, self._checkpoint, self.fingerprint, reporter or Reporter(quiet=True)
        )

    def _graph(self, quantised: bool, reporter: Reporter, every_token: bool = False) -> bytes:
        from sightlore.concepts.encoders.owlvit.graphs import vision_graph

        with self._checkpoint.weights() as weights:
            return vision_graph(weights, self._config, quantised, reporter, every_token)


def patch_grid(size: Ints, patch: int, full: int, shares: tuple[float, float]) -> Ints:
    """Rows and columns in the photo's own shape, enlarging it about twice, within limits."""
    xp = namespace(size)
    sides = xp.astype(size, xp.float64)
    pixels = sides[0] * sides[1]
    count = xp.clip(pixels * (ENLARGEMENT / patch) ** 2, *(share * full**2 for share in shares))
    grid: Ints = xp.astype(
        xp.clip(xp.round(sides * xp.sqrt(count / pixels)), MIN_SIDE, full), xp.int64
    )
    return grid
