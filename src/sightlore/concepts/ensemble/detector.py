"""Running an ensemble on photos."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import torch as safetensors
from torch import nn

from sightlore.common.arrays import Floats, at_least, namespace
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.encoders.owlvit.feature_map import Tokens
from sightlore.concepts.ensemble.fusion import Candidates, Labelled, decide, fuse
from sightlore.concepts.ensemble.settings import DENSE, TOKEN_HEAD, EnsembleSettings, StoredEnsemble
from sightlore.concepts.ensemble.tiles import TileGrid
from sightlore.concepts.ensemble.token_head import TokenHead
from sightlore.concepts.features.encoder import Encoder
from sightlore.media.resizing import crop, resize
from sightlore.nn.dense import MULTIPLE, DenseNetwork
from sightlore.nn.devices import autocast_context, device, seeded, to_device
from sightlore.nn.tensors import tensors_of

RunModule = Callable[..., tuple[Floats, Floats]]  # a module and its inputs, to its two outputs
SURE = 0.5


def run_module(module: nn.Module, *inputs: np.ndarray) -> tuple[Floats, Floats]:
    with torch.no_grad(), autocast_context():
        boxes, scores = module(*(torch.tensor(each, device=device()) for each in inputs))
    return boxes.float().cpu().numpy(), scores.float().cpu().numpy()


def token_candidates(head: nn.Module, tokens: Tokens, run: RunModule = run_module) -> Candidates:
    boxes, scores = run(head, tokens.hidden, tokens.features, tokens.priors, tokens.extent)
    return Candidates(namespace(boxes).clip(boxes, 0.0, 1.0), scores)


def dense_candidates(
    network: nn.Module, image: Image.Image, shape: Floats, side: int, run: RunModule = run_module
) -> Candidates:
    """`shape` is the image's height and width, as fractions of a whole tile's side."""
    xp = namespace(shape)
    size = at_least(xp.round(shape * side / MULTIPLE), 2) * MULTIPLE
    boxes, scores = run(network, resize(image, xp.astype(size, xp.int64)))
    sides = xp.astype(xp.tile(xp.flip(size), (2,)), xp.float32)
    return Candidates(xp.clip(boxes / sides, 0.0, 1.0), scores)


@dataclass(frozen=True)
class Ensemble:
    settings: EnsembleSettings
    members: nn.ModuleDict

    @classmethod
    def load(cls, stored: StoredEnsemble) -> "Ensemble":
        tensors, count, members = (
            safetensors.load(stored.weights),
            len(stored.settings.concepts),
            nn.ModuleDict(),
        )
        with seeded(0):  # the caller's random numbers stay as they were
            if TOKEN_HEAD in stored.settings.shares:
                widths = (len(tensors[f"{TOKEN_HEAD}.{name}"]) for name in ("linear", "query"))
                members[TOKEN_HEAD] = TokenHead(count, *widths)
            if DENSE in stored.settings.shares:
                members[DENSE] = DenseNetwork(count)
        members.load_state_dict(tensors, assign=True)
        to_device(members.eval())
        return cls(stored.settings, members)

    def stored(self) -> StoredEnsemble:
        return StoredEnsemble(self.settings, safetensors.save(tensors_of(self.members)))

    def detect(self, image: Image.Image, encoder: Encoder, streams: int) -> Labelled:
        size, tiling = np.array(image.size, float), self.settings.tiling
        lengths = map(np.array, tiling.lengths(max(image.size)))
        usual, *others = (TileGrid(size, length, tiling.overlap) for length in lengths)
        network = encoder.token_network.runner(streams) if isinstance(encoder, OwlVit) else None
        in_tile = partial(self.detect_tile, image=image, encoder=encoder, network=network)
        found = usual.detect(partial(in_tile, length=usual.length))
        for finer in others:
            # A tile's worth of each is compared first, which spares most large photos the tiles.
            middle = finer.tile(np.array(finer.counts // 2 @ (1, finer.counts[0])))
            sample, each = (
                _evidence(in_tile(middle, length=finer.length)),
                _evidence(found) / usual.count,
            )
            if sample > each or not each:
                found = max(
                    found, finer.detect(partial(in_tile, length=finer.length)), key=_evidence
                )
        return found

    def detect_tile(
        self,
        tile: Floats,
        *,
        length: Floats,
        image: Image.Image,
        encoder: Any,
        network: Any,
        run: RunModule = run_module,
    ) -> Labelled:
        """An export traces this. `network` runs the encoder's graph of tokens."""
        xp, members = namespace(tile), {}
        pixels, shape = (
            crop(image, xp.astype(tile, xp.int64)),
            xp.flip(tile[2:] - tile[:2]) / length,
        )
        if TOKEN_HEAD in self.members:
            tokens = encoder.tokens(pixels, shape, network)
            members[TOKEN_HEAD] = token_candidates(self.members[TOKEN_HEAD], tokens, run)
        if DENSE in self.members:
            members[DENSE] = dense_candidates(
                self.members[DENSE], pixels, shape, self.settings.tiling.side, run
            )
        return decide(fuse(members, self.settings.shares), self.settings)


def _evidence(found: Labelled) -> float:
    return float((found.scores - SURE).clip(0).sum())
