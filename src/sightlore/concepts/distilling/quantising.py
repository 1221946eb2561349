"""The dense network as a graph in 8 bits, for a CPU."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sightlore.nn.dense import DenseNetwork, dense_graph
from sightlore.pretrained.runtime import import_onnxruntime


def quantised_graph(network: DenseNetwork, samples: Sequence[np.ndarray]) -> bytes:
    """`samples` are images that show what range each layer's values have."""
    import_onnxruntime()
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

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
