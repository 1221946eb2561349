"""`acting_logits` as ONNX nodes."""

from functools import partial

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.concepts.detection import actions
from sightlore.concepts.encoders.onnx_graph import Affine, Graph, ints


def add_acting_logits(
    graph: Graph,
    regions: tuple[str, str, str],
    overlap: str,
    actor: str,
    props: Floats,
    judges: Floats,
) -> str:
    """`actor` and the result are logits (regions, 1)."""
    (boxes, features, scene), op, number = regions, graph.op, np.float32
    mul, add, sub, flip = (partial(op, kind) for kind in ("Mul", "Add", "Sub", "Transpose"))
    low, high = graph.ops("Split", 2, boxes, ints(2, 2), axis=1)
    centre, half = mul(add(low, high), number(0.5)), mul(sub(high, low), number(0.5))
    sizes = add(op("ReduceProd", sub(high, low), ints(1)), number(actions.TINY))

    def inside(reach: float) -> str:
        """The share of each box (columns) that lies in each grown box (rows)."""
        grown = mul(half, number(reach))
        near = op("Max", op("Unsqueeze", sub(centre, grown), ints(1)), low)
        far = op("Min", op("Unsqueeze", add(centre, grown), ints(1)), high)
        return op(
            "Div", op("ReduceProd", op("Relu", sub(far, near)), ints(2), keepdims=0), flip(sizes)
        )

    def column(x: str, index: int) -> str:
        return op("Gather", x, ints(index), axis=1)

    waist = add(column(low, 1), mul(column(half, 1), number(2 * actions.HELD_HEIGHT)))
    small = op("Less", flip(sizes), mul(sizes, number(actions.HELD_SIZE)))
    held = op(
        "Where", op("And", small, op("Less", flip(column(centre, 1)), waist)), inside(1), number(0)
    )
    thing = op("Sigmoid", sub(number(-actions.NOT_AN_ACTOR), actor))
    thing = flip(mul(thing, op("Exp", mul(column(features, -1), number(0.5)))))
    pooled = [looks := op("LpNormalization", op("Slice", features, ints(0), ints(-1), ints(1)))]
    for pool in (mul(inside(actions.REACH), sub(number(1), overlap)), held):
        weights = mul(pool, thing)
        total = add(op("ReduceSum", weights, ints(1)), number(actions.TINY))
        pooled.append(op("MatMul", op("Div", weights, total), looks))
    largest = add(op("ReduceMax", mul(sizes, op("Sigmoid", actor))), number(actions.TINY))
    prominence = op("Log", sizes), op("Min", op("Div", sizes, largest), number(1))
    things = op(
        "ReduceMax",
        graph.exact_linear(features, Affine(props[:-1], props[-1])),
        ints(0),
        keepdims=0,
    )
    setting = op("Concat", scene, op("Max", things, number(actions.ABSENT)), axis=0)
    situations = op(
        "Concat", *pooled, op("Expand", setting, op("Shape", sizes)), *prominence, axis=1
    )

    with_none = np.pad(judges, ((0, 0), (0, 1)))
    odds = graph.exact_linear(situations, Affine(with_none[:-1], with_none[-1]))
    both = sub(column(op("LogSoftmax", odds), 0), op("Softplus", op("Neg", actor)))
    both = op("Min", both, number(-1e-6))
    return sub(both, op("Log", sub(number(1), op("Exp", both))))
