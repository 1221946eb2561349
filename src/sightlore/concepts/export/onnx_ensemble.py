"""An ensemble's part of an exported graph."""

from functools import partial
from typing import Any

import ndonnx as ndx
import torch
from torch import nn

from sightlore.common.reporting import Reporter
from sightlore.concepts.detection.objects import TunedBoxes
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.detector import Ensemble
from sightlore.concepts.ensemble.inference import by_concept, cut_tile
from sightlore.concepts.ensemble.settings import TOKEN_HEAD
from sightlore.concepts.ensemble.tiles import TileGrid
from sightlore.concepts.export.onnx_ops import run_network
from sightlore.concepts.features.encoder import Encoder
from sightlore.nn.dense import DenseNetwork, dense_graph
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

    def in_tile(tile: Any) -> Any:
        return ensemble.detect_tile(*cut_tile(photo, tile, length), encoder, network, _run_module)

    return by_concept(
        TileGrid(sides, length, tiling.overlap).detect(in_tile), ensemble.settings.concepts
    )


def _run_module(module: nn.Module, *inputs: Any) -> tuple[Any, Any]:
    names = [f"input{k}" for k in range(len(inputs))]
    if isinstance(module, DenseNetwork):
        graph = dense_graph(module, names[0], OPSET)
    else:
        examples = [*(torch.zeros(7, each.shape[1]) for each in inputs[:-1]), torch.ones(2)]
        shapes = [{0: "tokens"}] * (len(inputs) - 1) + [None]
        graph = to_onnx(module, examples, names, ["boxes", "scores"], shapes, OPSET)
    outputs = run_network(graph.SerializeToString(), dict(zip(names, inputs, strict=True)))
    return outputs["boxes"], outputs["scores"]
