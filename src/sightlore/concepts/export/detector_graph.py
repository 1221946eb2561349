"""A whole model as one ONNX graph: `Detector.find`, for a runtime with no Python.

It takes `photo`, uint8 (height, width, 3), and gives `boxes`, `scores`, `concepts` and `variants`.
"""

import json

import numpy as np
from onnx import TensorProto

from sightlore.common.arrays import Floats
from sightlore.concepts.detection import detector as rules
from sightlore.concepts.detection import suppression
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.encoders.onnx_graph import Affine, Graph, ints
from sightlore.concepts.export.action_graph import add_acting_logits
from sightlore.concepts.model import Model


def detector_graph(model: Model, min_score: float) -> bytes:
    graph = Graph(quantised=True)
    photo = graph.input("photo", np.uint8, ["height", "width", 3])
    boxes, features, scene = model.encoder.add_regions(graph, photo)
    overlap, rivals, log_size = _geometry(graph, boxes)

    columns: list[list[str]] = []
    variant_names: list[str] = []
    for index, (concept, detector) in enumerate(zip(model.concepts, model.detectors, strict=True)):
        logits = _best(graph, features, detector.blended_finders)  # (regions, 1)
        if detector.judges.size:
            logits = add_acting_logits(
                graph, (boxes, features, scene), overlap, logits, detector.props, detector.judges
            )
        else:
            larger = graph.op("Sub", log_size, detector.usual_size)
            logits = graph.op("Add", logits, graph.op("Mul", larger, np.float32(rules.SIZE_WEIGHT)))
        logits = graph.op("Transpose", logits)
        voted, kept_logits = _vote(graph, boxes, logits, overlap, rivals)
        if detector.vetoes.size:
            veto = _veto(graph, _best(graph, features, detector.vetoes), logits, overlap)
            kept_logits = graph.op("Sub", kept_logits, veto)
        scores = graph.op("Sigmoid", kept_logits)
        kept = _suppress(graph, voted, scores, min_score)
        variants = graph.op(
            "Add", _variants(graph, detector, features, scene), ints(len(variant_names))
        )
        concepts = graph.op("Expand", ints(index), graph.op("Shape", scores))
        columns.append([graph.op("Gather", x, kept) for x in (voted, scores, concepts, variants)])
        variant_names += [variant.name for variant in concept.variants]

    joined = [graph.op("Concat", *column, axis=0) for column in zip(*columns, strict=True)]
    order = graph.ops("TopK", 2, joined[1], graph.op("Shape", joined[1]))[1]
    boxes, scores, concepts, variants = (graph.op("Gather", x, order) for x in joined)
    size = graph.op("Gather", graph.op("Shape", photo), ints(1, 0, 1, 0))
    boxes = graph.op("Mul", boxes, graph.op("Cast", size, to=TensorProto.FLOAT))
    names = {"concepts": [concept.name for concept in model.concepts], "variants": variant_names}
    return graph.serialise(
        {"boxes": (boxes, ["found", 4]), "scores": (scores, ["found"])},
        integers={"concepts": (concepts, ["found"]), "variants": (variants, ["found"])},
        metadata={key: json.dumps(value) for key, value in names.items()},
    )


def _geometry(graph: Graph, boxes: str) -> tuple[str, str, str]:
    """Each pair's IoU, whether the pair compete, and each box's log size."""
    low, high = graph.ops("Split", 2, boxes, ints(2, 2), axis=1)
    area = graph.op("ReduceProd", graph.op("Sub", high, low), ints(1))  # (regions, 1)
    near = graph.op("Max", graph.op("Unsqueeze", low, ints(1)), low)
    far = graph.op("Min", graph.op("Unsqueeze", high, ints(1)), high)
    shared = graph.op(
        "ReduceProd", graph.op("Relu", graph.op("Sub", far, near)), ints(2), keepdims=0
    )
    other_area, tiny = graph.op("Transpose", area), np.float32(1e-12)
    either = graph.op("Sub", graph.op("Add", area, other_area), shared)
    overlap = graph.op("Div", shared, graph.op("Max", either, tiny))
    inside = graph.op("Div", shared, graph.op("Max", graph.op("Min", area, other_area), tiny))
    nested = graph.op("Greater", inside, np.float32(suppression.NESTED))
    rivals = graph.op("Or", nested, graph.op("Greater", overlap, np.float32(suppression.RIVAL_IOU)))
    return overlap, rivals, graph.op("Log", graph.op("Add", area, np.float32(rules.TINY_AREA)))


def _best(graph: Graph, features: str, weights: Floats) -> str:
    """(regions, 1): the highest of several linear scores."""
    scores = graph.exact_linear(features, Affine(weights[:-1], weights[-1]))
    return graph.op("ReduceMax", scores, ints(1))


def _vote(graph: Graph, boxes: str, logits: str, overlap: str, rivals: str) -> tuple[str, str]:
    zero = np.float32(0)
    strength = graph.op(
        "Softmax", graph.op("Div", logits, np.float32(suppression.VOTING_TEMPERATURE))
    )
    close = graph.op("Greater", overlap, np.float32(suppression.VOTING_IOU))
    votes = graph.op("LpNormalization", graph.op("Where", close, strength, zero), p=1)
    surer = graph.op("And", rivals, graph.op("Greater", logits, graph.op("Transpose", logits)))
    threat = graph.op("Where", surer, graph.op("Sigmoid", logits), zero)
    threat = graph.op("ReduceMax", threat, ints(1), keepdims=0)
    penalty = graph.op("Mul", threat, np.float32(suppression.NESTED_PENALTY))
    kept_logits = graph.op("Sub", graph.op("Squeeze", logits, ints(0)), penalty)
    return graph.op("MatMul", votes, boxes), kept_logits


def _veto(graph: Graph, otherness: str, logits: str, overlap: str) -> str:
    zero = np.float32(0)
    surer = graph.op("Greater", logits, graph.op("Relu", graph.op("Transpose", logits)))
    touched = graph.op("And", surer, graph.op("Greater", overlap, zero))
    yields = graph.op("And", touched, graph.op("Greater", otherness, zero))
    veto = graph.op("Where", yields, np.float32(suppression.VETO), zero)
    return graph.op("ReduceMax", veto, ints(1), keepdims=0)


def _suppress(graph: Graph, boxes: str, scores: str, min_score: float) -> str:
    batched = graph.op("Unsqueeze", boxes, ints(0)), graph.op("Unsqueeze", scores, ints(0, 1))
    thresholds = np.array([suppression.SAME_OBJECT_IOU]), np.array([min_score])
    selected = graph.op("NonMaxSuppression", *batched, graph.op("Shape", scores), *thresholds)
    return graph.op("Gather", selected, np.int64(2), axis=1)


def _variants(graph: Graph, detector: Detector, features: str, scene: str) -> str:
    """Each region's variant. A column of zeros goes first, whose claim is the plain variant's."""
    namers = np.pad(detector.namers, ((0, 0), (1, 0)))
    rates = np.append((0.5 - rules.MIN_CLAIM) / (1 - rules.MIN_CLAIM), detector.base_rates)
    looks = graph.op("LpNormalization", graph.op("Slice", features, ints(0), ints(-1), ints(1)))
    split = len(detector.finders) - 2
    logits = graph.op(
        "Add",
        graph.op("MatMul", looks, namers[:split]),
        graph.exact_linear(scene, Affine(namers[split:-1], namers[-1])),
    )
    claims = graph.op("Div", graph.op("Sub", graph.op("Sigmoid", logits), rates), 1 - rates)
    return graph.op("ArgMax", claims, axis=1, keepdims=0)
