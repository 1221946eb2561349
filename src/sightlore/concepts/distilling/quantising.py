"""The dense network as a graph in 8 bits, for a CPU."""

import logging
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn

from sightlore.nn.dense import DenseNetwork, dense_graph
from sightlore.nn.resnet import DEVIATION, MEAN
from sightlore.pretrained.runtime import import_onnxruntime

LEVELS = 64  # of a weight, on each side of zero
MIDDLE, INSIDE = 114.0, 50.0  # whole numbers, so that eight bits hold the pixels exactly


class _Centre(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        """The fourth channel tells a convolution where the image ends."""
        shifts, flat = torch.tensor([-MIDDLE] * 3 + [INSIDE]), pixels.float().reshape(-1, 3)
        padded = torch.addmm(shifts, flat, torch.eye(3, 4))  # ONNX Runtime's Pad is slower
        return padded.view(*pixels.shape[:3], 4).permute(0, 3, 1, 2)


@torch.no_grad()
def with_quick_stem(network: DenseNetwork) -> DenseNetwork:
    """A copy with the same outputs. ONNX Runtime would otherwise spend two fifths of its time on
    standardising, on a convolution of three channels, and on pooling in float."""
    copy = deepcopy(network).cpu()
    stem = copy.get_submodule("frozen.0")
    first, pool, relu = stem.children()
    convolution = next(first.children())
    mean, deviation = 255 * torch.tensor([MEAN, DEVIATION])[..., None, None]
    weight = next(convolution.parameters()) / deviation
    rest = (weight * (MIDDLE - mean)).sum(dim=1, keepdim=True) / INSIDE
    convolution.weight = nn.Parameter(torch.cat([weight, rest], dim=1))
    copy.entry, copy.frozen[0] = _Centre(), nn.Sequential(first, relu, pool)
    return copy


@torch.no_grad()
def round_weights(network: DenseNetwork, images: Tensor) -> None:
    """To the levels that quantising will give them. Each batch norm takes up the mean error on the
    `images` (Nagel et al. 2019), which would otherwise cost some points of mAP."""

    def round_block(block: nn.Module, inputs: tuple[Tensor]) -> None:
        convolution, norm = block.children()
        weight, before = next(convolution.parameters()), convolution(*inputs).mean(dim=(0, 2, 3))
        step = weight.abs().amax(dim=(1, 2, 3), keepdim=True) / LEVELS + 1e-30
        weight.copy_((weight / step).round() * step)
        norm.get_buffer("running_mean").add_(convolution(*inputs).mean(dim=(0, 2, 3)) - before)

    with ExitStack() as hooks:
        for block in network.modules():
            if any(isinstance(each, nn.BatchNorm2d) for each in block.children()):
                hooks.enter_context(block.register_forward_pre_hook(round_block))
        network.eval().maps(images)


def quantised_graph(network: DenseNetwork, samples: Sequence[np.ndarray]) -> bytes:
    """`samples` are images that show what range each layer's values have."""
    import_onnxruntime()
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    network = with_quick_stem(network)
    round_weights(network, torch.tensor(np.stack(samples)))
    graph = dense_graph(network, "pixels")
    convolutions = [k for k, node in enumerate(graph.graph.node) if node.op_type == "Conv"]
    # The last layer stays in float: 256 levels are too coarse for boxes and scores together.
    body = [node.name for node in graph.graph.node[convolutions[0] : convolutions[-1]]]
    inputs = ({"pixels": each} for each in samples)
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)  # its advice to optimise first, which the exporter has done
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantize_static(
                graph,
                file := Path(folder, "student.onnx"),
                SimpleNamespace(get_next=lambda: next(inputs, None)),
                QuantFormat.QDQ,
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Resize"],
                nodes_to_quantize=body,
                per_channel=True,
                reduce_range=True,  # without VNNI, x86 overflows on weights of eight bits
                activation_type=QuantType.QUInt8,
            )
            return file.read_bytes()
    finally:
        logging.disable(level)
