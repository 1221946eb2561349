"""ONNX's own operators, for the few steps that the array API has no words for."""

from collections.abc import Mapping
from typing import Any

import ndonnx as ndx
import numpy as np
import onnx
import spox
import spox.opset.ai.onnx.v21 as op

from sightlore.common.arrays import matmul
from sightlore.common.boxes import nms
from sightlore.media.resizing import resize


def run_network(graph: bytes, inputs: Mapping[str, ndx.Array]) -> dict[str, ndx.Array]:
    arguments = {name: array.unwrap_spox() for name, array in inputs.items()}
    outputs = spox.inline(onnx.load_from_string(graph))(**arguments)
    return {name: ndx.asarray(output) for name, output in outputs.items()}


def _matmul(a: Any, b: Any) -> Any:
    return ndx.asarray(op.matmul(a.unwrap_spox(), ndx.asarray(b).unwrap_spox()))


def _nms(boxes: Any, scores: Any, threshold: float) -> Any:
    count = scores.dynamic_shape
    selected = op.non_max_suppression(
        op.unsqueeze(boxes.unwrap_spox(), op.const([0])),
        op.unsqueeze(scores.unwrap_spox(), op.const([0, 1])),
        count.unwrap_spox(),
        op.const([threshold], np.float32),
    )
    return ndx.any(ndx.arange(count[0]) == ndx.asarray(selected)[:, 2:], axis=0)


def _resize(image: Any, size: Any) -> Any:
    pixels = ndx.permute_dims(image.astype(ndx.float32), (2, 0, 1))[None, ...]
    # Pillow's order, with its rounding in between. ONNX Runtime's optimiser mistakes `axes`.
    for height in (image.dynamic_shape[:1], size[:1]):
        resized = op.resize(
            pixels.unwrap_spox(),
            sizes=ndx.concat([ndx.asarray([1, 3]), height, size[1:]]).unwrap_spox(),
            mode="cubic",
            cubic_coeff_a=-0.5,
            antialias=1,
            exclude_outside=1,
        )
        pixels = ndx.clip(ndx.round(ndx.asarray(resized)), 0, 255)
    return ndx.permute_dims(pixels[0, ...], (1, 2, 0)).astype(ndx.uint8)


matmul.register(ndx.Array, _matmul)
nms.register(ndx.Array, _nms)
resize.register(ndx.Array, _resize)
