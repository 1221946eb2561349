"""A whole model as one ONNX graph, traced from the code that `detect` runs.

It takes `photo`, uint8 (height, width, 3), and gives `boxes`, `scores`, `concepts` and `variants`.
"""

import json
from functools import partial
from itertools import accumulate
from typing import Any

import ndonnx as ndx
import onnx

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.detection.objects import TunedBoxes, find_objects
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.export.onnx_ops import run_network
from sightlore.concepts.model import Model
from sightlore.pretrained.runtime import import_onnxruntime


def onnx_model(model: Model, min_score: float, reporter: Reporter) -> bytes:
    if kinds := [c.name for c, d in zip(model.concepts, model.detectors, strict=True) if d.opinion]:
        raise SightloreError(
            f'"{kinds[0]}" is told from its noun by a second encoder, which an ONNX file lacks. '
            "Export a dataset, or run `revise` with SIGHTLORE_SECOND_OPINION=off first."
        )
    encoder = model.encoder
    import_onnxruntime()  # before ndonnx does, to fold constants
    photo: Any = ndx.argument(shape=("height", "width", 3), dtype=ndx.uint8)
    size, regions = photo.dynamic_shape[:2], None
    tuned: TunedBoxes = {}
    if model.needs_regions:
        if not isinstance(encoder, OwlVit):
            raise SightloreError(
                "ONNX has no way to cluster DINOv2's patches. "
                "Export a dataset, or learn with owlvit."
            )
        feature_map = encoder.forward(
            photo, size, partial(run_network, encoder.network.graph(True, reporter))
        )
        regions = feature_map.describe(feature_map.propose())
    if model.ensemble:
        from sightlore.concepts.export.onnx_ensemble import trace_ensemble

        tuned = trace_ensemble(model.ensemble, photo, encoder, reporter)

    firsts = [0, *accumulate(len(concept.variants) for concept in model.concepts)]
    found: Any = list(find_objects(model.detectors, regions, tuned, min_score))
    columns = {
        "boxes": ndx.concat([each.boxes for each in found])
        * ndx.tile(ndx.flip(size), (2,)).astype(ndx.float32),
        "scores": ndx.concat([each.scores for each in found]).astype(ndx.float32),
        "concepts": ndx.concat([0 * each.variants + each.concept for each in found]),
        "variants": ndx.concat([each.variants + firsts[each.concept] for each in found]),
    }
    order = ndx.argsort(-columns["scores"])
    outputs = {name: ndx.take(column, order, axis=0) for name, column in columns.items()}
    graph = ndx.build({"photo": photo}, outputs)
    names = {
        "concepts": [concept.name for concept in model.concepts],
        "variants": [variant.name for concept in model.concepts for variant in concept.variants],
    }
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in names.items()})
    return bytes(graph.SerializeToString())
