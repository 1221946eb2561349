"""What `OwlVit.encode` does around the network, as ONNX nodes, for a graph that takes a photo."""

from typing import Any

import numpy as np
from onnx import TensorProto

from sightlore.common.arrays import Floats
from sightlore.common.reporting import Reporter
from sightlore.concepts.encoders import owlvit
from sightlore.concepts.encoders.onnx_graph import Graph, ints
from sightlore.concepts.encoders.owlvit_graphs import LATE_TOKENS, add_vision
from sightlore.concepts.encoders.transformer import StateDict

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64


def add_regions(
    graph: Graph,
    photo: str,
    weights: StateDict,
    config: dict[str, Any],
    shares: tuple[float, float],
    broad_nouns: Floats,
) -> tuple[str, str, str]:
    patch = config["patch_size"]
    grid = config["image_size"] // patch
    extent = _patch_grid(graph, photo, patch, grid, shares)  # rows and columns, as floats
    rows, columns = graph.ops("Split", 2, graph.op("Cast", extent, to=INT64), ints(1, 1))
    pixels = graph.op("Transpose", graph.op("Cast", photo, to=FLOAT), perm=[2, 0, 1])
    pixels = graph.op("Unsqueeze", pixels, ints(0))
    for axis, count in ((3, columns), (2, rows)):  # Pillow's order, with its rounding in between
        pixels = graph.op(
            "Resize",
            *(pixels, "", "", graph.op("Mul", count, ints(patch))),
            axes=[axis],
            mode="cubic",
            cubic_coeff_a=-0.5,
            antialias=1,
            exclude_outside=1,
        )
        pixels = graph.op("Clip", graph.op("Round", pixels), np.float32(0), np.float32(255))
    shape = graph.op("Concat", ints(3), rows, ints(patch), columns, ints(patch), axis=0)
    patches = graph.op("Transpose", graph.op("Reshape", pixels, shape), perm=[1, 3, 2, 4, 0])
    patches = graph.op("Reshape", patches, ints(-1, 3 * patch * patch))
    patches = graph.op("Cast", patches, to=TensorProto.UINT8)
    all_cells = np.arange(grid * grid, dtype=np.int64).reshape(grid, grid)
    cells = graph.op("Slice", all_cells, ints(0, 0), graph.op("Concat", rows, columns, axis=0))
    out = add_vision(
        graph, weights, config, patches, graph.op("Reshape", cells, ints(-1)), Reporter(quiet=True)
    )

    likeness = graph.op("ReduceMax", graph.op("MatMul", out["embeddings"], broad_nouns.T), ints(1))
    parts = out["embeddings"], out["shift"], graph.op("Add", likeness, out["shift"])
    features = graph.op("Mul", graph.op("Concat", *parts, axis=1), out["scale"])
    to_corners = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]) * grid
    boxes = graph.op("MatMul", out["boxes"], to_corners)
    boxes = graph.op("Div", boxes, graph.op("Gather", extent, ints(1, 0, 1, 0)))
    boxes = graph.op("Clip", boxes, np.float32(0), np.float32(1))
    objectness = graph.op("Gather", features, np.int64(-1), axis=1)
    promise = graph.op("Sub", objectness, owlvit.rank_penalty(LATE_TOKENS))
    kept = graph.ops("TopK", 2, promise, ints(owlvit.KEPT_REGIONS))[1]
    return graph.op("Gather", boxes, kept), graph.op("Gather", features, kept), out["scene"]


def _patch_grid(
    graph: Graph, photo: str, patch: int, grid: int, shares: tuple[float, float]
) -> str:
    size = graph.op("Cast", graph.op("Shape", photo, end=2), to=FLOAT)
    pixels = graph.op("ReduceProd", size)
    count = graph.op("Mul", pixels, np.float32(owlvit.ENLARGEMENT**2 / patch**2))
    count = graph.op("Clip", count, *(np.float32(share * grid**2) for share in shares))
    sides = graph.op("Mul", size, graph.op("Sqrt", graph.op("Div", count, pixels)))
    return graph.op("Clip", graph.op("Round", sides), np.float32(owlvit.MIN_SIDE), np.float32(grid))
