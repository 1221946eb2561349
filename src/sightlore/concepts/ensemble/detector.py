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

from sightlore.common.arrays import Floats, namespace
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.encoders.owlvit.feature_map import Tokens
from sightlore.concepts.ensemble.fusion import Candidates, Labelled, decide, fuse
from sightlore.concepts.ensemble.inference import DetectTile, dense_candidates
from sightlore.concepts.ensemble.settings import DENSE, TOKEN_HEAD, EnsembleSettings, StoredEnsemble
from sightlore.concepts.ensemble.token_head import TokenHead
from sightlore.concepts.features.encoder import Encoder
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.devices import autocast_context, core_share, device, seeded, to_device
from sightlore.nn.tensors import tensors_of

RunModule = Callable[..., tuple[Floats, Floats]]  # a module and its inputs, to its two outputs


def run_module(module: nn.Module, *inputs: np.ndarray) -> tuple[Floats, Floats]:
    with torch.no_grad(), autocast_context():
        boxes, scores = module(*(torch.tensor(each, device=device()) for each in inputs))
    return boxes.float().cpu().numpy(), scores.float().cpu().numpy()


def token_candidates(head: nn.Module, tokens: Tokens, run: RunModule = run_module) -> Candidates:
    boxes, scores = run(head, tokens.hidden, tokens.features, tokens.priors, tokens.extent)
    return Candidates(namespace(boxes).clip(boxes, 0.0, 1.0), scores)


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
        to_device(members.float().eval())
        return cls(stored.settings, members)

    def stored(self, *, halved: bool = False) -> StoredEnsemble:
        """`halved` keeps the convolutions in 16 bits."""
        tensors = {
            name: each.half() if halved and each.ndim == 4 else each
            for name, each in tensors_of(self.members).items()
        }
        return StoredEnsemble(self.settings, safetensors.save(tensors))

    def detector(self, streams: int, encoder: Encoder, reporter: Reporter) -> DetectTile:
        network, share = None, core_share(streams)
        if TOKEN_HEAD in self.members and isinstance(encoder, OwlVit):
            encoder.token_network.session(streams, reporter)
            network = encoder.token_network.runner(streams)

        def detect(pixels: Image.Image, shape: Floats) -> Labelled:
            with share():
                return self.detect_tile(pixels, shape, encoder, network)

        return detect

    def detect_tile(
        self,
        pixels: Image.Image,
        shape: Floats,
        encoder: Any,
        network: Any,
        run: RunModule = run_module,
    ) -> Labelled:
        """An export traces this. `network` runs the encoder's graph of tokens."""
        members = {}
        if TOKEN_HEAD in self.members:
            tokens = encoder.tokens(pixels, shape, network)
            members[TOKEN_HEAD] = token_candidates(self.members[TOKEN_HEAD], tokens, run)
        if DENSE in self.members:
            dense = partial(run, self.members[DENSE])
            members[DENSE] = dense_candidates(dense, pixels, shape, self.settings.tiling.side)
        return decide(fuse(members, self.settings.shares), self.settings)
