"""ONNX's own operators, for the few steps that the array API has no words for."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import ndonnx as ndx
import numpy as np
import onnx
import spox
import spox.opset.ai.onnx.v21 as op

from sightlore.common.arrays import matmul
from sightlore.common.boxes import nms
from sightlore.concepts.ensemble.fusion import Labelled
from sightlore.concepts.ensemble.tiles import for_each
from sightlore.media.resizing import crop, resize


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


def _crop(image: Any, box: Any) -> Any:
    starts, ends = (corner.unwrap_spox() for corner in (box[:2], box[2:]))
    return ndx.asarray(op.slice(image.unwrap_spox(), starts, ends, op.const([1, 0])))


def _for_each(count: Any, find: Callable[[Any], Any]) -> Any:
    """One loop, so that the networks stand in the file once however many tiles there are."""

    def step(number: spox.Var, going: spox.Var, *so_far: spox.Var) -> list[spox.Var]:
        found = vars(find(ndx.reshape(ndx.asarray(number), ()))).values()
        joined = (
            op.concat([a, b.unwrap_spox()], axis=0) for a, b in zip(so_far, found, strict=True)
        )
        return [going, *joined]

    # Sliced to nothing, since a constant's shape would be taken to hold for the whole loop.
    starts = (
        ndx.zeros((1, 4), dtype=ndx.float32),
        ndx.zeros(1, dtype=ndx.float32),
        ndx.zeros(1, dtype=ndx.int64),
    )
    none = ndx.reshape(0 * count, (1,)).unwrap_spox()
    empty = [op.slice(each.unwrap_spox(), none, none, op.const([0])) for each in starts]
    with warnings.catch_warnings(action="ignore"):  # that the results' shapes are unknown
        boxes, scores, labels = op.loop(
            count[None].unwrap_spox(), op.const([True]), empty, body=step
        )
    columns: list[Any] = [
        ndx.asarray(op.reshape(each, op.const(shape)))
        for each, shape in ((boxes, [-1, 4]), (scores, [-1]), (labels, [-1]))
    ]
    return Labelled(*columns)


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
crop.register(ndx.Array, _crop)
for_each.register(ndx.Array, _for_each)
nms.register(ndx.Array, _nms)
resize.register(ndx.Array, _resize)
