"""An ensemble's part of an exported graph."""

from copy import deepcopy
from functools import partial
from typing import Any

import ndonnx as ndx
import torch
from torch import nn

from sightlore.common.reporting import Reporter
from sightlore.concepts.detection.objects import TunedBoxes
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.inference import by_concept
from sightlore.concepts.ensemble.settings import TOKEN_HEAD
from sightlore.concepts.ensemble.tiles import TileGrid
from sightlore.concepts.export.onnx_ops import run_network
from sightlore.concepts.features.encoder import Encoder
from sightlore.nn.dense import MULTIPLE, DenseNetwork
from sightlore.nn.export import to_onnx
from sightlore.pretrained.onnx_graph import OPSET


def trace_ensemble(
    ensemble: Ensemble, photo: Any, encoder: Encoder, reporter: Reporter
) -> TunedBoxes:
    """A photo is taken to show a scene like those learned from, whatever its size."""
    size, tiling, network = (
        ndx.flip(photo.dynamic_shape[:2]).astype(ndx.float64),
        ensemble.settings.tiling,
        None,
    )
    if TOKEN_HEAD in ensemble.members and isinstance(encoder, OwlVit):
        network = partial(run_network, encoder.token_network.graph(True, reporter))
    sides: Any = size
    length: Any = ndx.max(size) / tiling.across
    in_tile = partial(
        ensemble.detect_tile,
        length=length,
        image=photo,
        encoder=encoder,
        network=network,
        run=_run_module,
    )
    return by_concept(
        TileGrid(sides, length, tiling.overlap).detect(in_tile), ensemble.settings.concepts
    )


def _run_module(module: nn.Module, *inputs: Any) -> tuple[Any, Any]:
    shapes: list[Any]
    if isinstance(module, DenseNetwork):
        examples = [torch.zeros(4 * MULTIPLE, 6 * MULTIPLE, 3, dtype=torch.uint8)]
        shapes = [
            {
                k: MULTIPLE * torch.export.Dim(name, min=2)
                for k, name in enumerate(("rows", "columns"))
            }
        ]
    else:
        examples = [*(torch.zeros(7, each.shape[1]) for each in inputs[:-1]), torch.ones(2)]
        shapes = [{0: "tokens"}] * (len(inputs) - 1) + [None]
    names = [f"input{k}" for k in range(len(inputs))]
    plain = deepcopy(module).to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    graph = to_onnx(plain, examples, names, ["boxes", "scores"], shapes, opset=OPSET)
    outputs = run_network(graph.SerializeToString(), dict(zip(names, inputs, strict=True)))
    return outputs["boxes"], outputs["scores"]
