"""OWL-ViT's two towers as ONNX graphs, built straight from the published weights."""

from typing import Any

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.common.reporting import Reporter
from sightlore.pretrained.onnx_graph import Affine, Graph, ints
from sightlore.pretrained.transformer import Block, StateDict, spreading_rotation

PIXEL_MEAN = np.array([0.48145466, 0.4578275, 0.40821073]) * 255
PIXEL_STD = np.array([0.26862954, 0.26130258, 0.27577711]) * 255
# By the last layers the tokens that will become boxes are the ones that others attend to. Only
# those are carried on; the rest stay as they are, to be attended to.
LATE_LAYERS = 3
LATE_TOKENS = 96


def vision_graph(
    weights: StateDict,
    config: dict[str, Any],
    quantised: bool,
    reporter: Reporter,
    every_token: bool = False,
) -> bytes:
    """Patches (n, pixels) and their cells (n,) in the full grid give tokens and the scene.

    With `every_token` none is dropped, and the heads' inputs come out too, for tuning.
    """
    graph = Graph(quantised=quantised)
    patches = graph.input("patches", np.uint8, ["patches", 3 * config["patch_size"] ** 2])
    cells = graph.input("cells", np.int64, ["patches"])
    tower = weights.under("owlvit.vision_model")
    width, heads = config["hidden_size"], config["num_attention_heads"]
    layers = config["num_hidden_layers"]
    rotation = spreading_rotation(width)
    x = _embed_patches(graph, tower, config, patches, cells)
    x = graph.op("Unsqueeze", graph.op("MatMul", x, rotation), ints(0))  # (1, 1 + patches, width)

    background = scene = ""
    for index in reporter.track(range(layers), "Preparing", layers):
        block = Block(graph, tower.under(f"encoder.layers.{index}"), rotation)
        standard = block.standardise(x)
        seen = graph.op("Concat", standard, background, axis=1) if background else standard
        q, k, v = block.project(standard, "q"), block.project(seen, "k"), block.project(seen, "v")
        x = block.add_attention(x, graph.attention(q, k, v, heads))
        if index == layers - LATE_LAYERS:
            scene = graph.op("ReduceMean", standard, ints(0, 1), keepdims=0)
        if index == layers - LATE_LAYERS and not every_token:
            chosen, others = _most_attended(graph, q, k, width, heads)
            cells = graph.op("Gather", cells, graph.op("Sub", chosen, ints(1)))
            background = block.standardise(graph.op("Gather", x, others, axis=1))
            x = graph.op("Gather", x, graph.op("Concat", ints(0), chosen, axis=0), axis=1)
        x = block.add_mlp(x)

    x = graph.op("MatMul", graph.op("Squeeze", x, ints(0)), rotation.T)
    x = graph.norm(x, *tower.scaling("post_layernorm"))
    hidden = graph.op("Mul", graph.rows(x, 1), graph.rows(x, 0, 1))
    hidden = graph.norm(hidden, *weights.scaling("layer_norm"))  # (regions, width)
    grid = config["image_size"] // config["patch_size"]
    priors = graph.op("Gather", _box_priors(grid), cells)
    boxes = _box_head(graph, weights.under("box_head"), hidden, priors)
    embeddings, shift, scale = _class_head(graph, weights.under("class_head"), hidden)
    outputs = {"boxes": (boxes, 4), "shift": (shift, 1), "scale": (scale, 1)}
    outputs["embeddings"] = embeddings, len(weights["class_head.dense0.bias"])
    if every_token:
        outputs |= {"hidden": (hidden, width), "priors": (priors, 4)}
    by_token = {name: (tensor, ["tokens", size]) for name, (tensor, size) in outputs.items()}
    return graph.serialise({"scene": (scene, [width]), **by_token})


def text_graph(weights: StateDict, config: dict[str, Any]) -> bytes:
    """The tokens' own embeddings (texts, length, width) give the texts' (texts, dimensions)."""
    graph, tower = Graph(quantised=False), weights.under("owlvit.text_model")
    unrotated = np.eye(config["hidden_size"], dtype=np.float32)
    tokens = graph.input("tokens", np.float32, ["texts", "length", config["hidden_size"]])
    length = graph.op("Shape", tokens, start=1, end=2)
    positions = graph.op("Slice", tower["embeddings.position_embedding.weight"], ints(0), length)
    x = graph.op("Add", tokens, positions)
    for index in range(config["num_hidden_layers"]):
        block = Block(graph, tower.under(f"encoder.layers.{index}"), unrotated)
        standard = block.standardise(x)
        q, k, v = (block.project(standard, role) for role in "qkv")
        attended = graph.attention(q, k, v, config["num_attention_heads"], causal=True)
        x = block.add_mlp(block.add_attention(x, attended))
    last = graph.norm(
        graph.op("Gather", x, np.int64(-1), axis=1), *tower.scaling("final_layer_norm")
    )
    embeddings = graph.op("MatMul", last, weights["owlvit.text_projection.weight"].T)
    return graph.serialise({"embeddings": (graph.op("LpNormalization", embeddings), None)})


def _embed_patches(
    graph: Graph, tower: StateDict, config: dict[str, Any], pixels: str, cells: str
) -> str:
    area, width = config["patch_size"] ** 2, config["hidden_size"]
    kernel = tower["embeddings.patch_embedding.weight"]  # (width, colour, y, x)
    layer = Affine(kernel.transpose(2, 3, 1, 0).reshape(-1, width), np.zeros(width, np.float32))
    gain, offset = np.tile(1 / PIXEL_STD, area), np.tile(-PIXEL_MEAN / PIXEL_STD, area)
    x = graph.pixel_linear(pixels, layer.after_scaling(gain, offset))
    positions = tower["embeddings.position_embedding.weight"]
    x = graph.op("Add", x, graph.op("Gather", positions[1:], cells))
    x = graph.op("Concat", tower["embeddings.class_embedding"] + positions[:1], x, axis=0)
    return graph.norm(x, *tower.scaling("pre_layernorm"))


def _most_attended(graph: Graph, q: str, k: str, width: int, heads: int) -> tuple[str, str]:
    """Indices of the patch tokens that receive most attention, and of all the other patches."""
    by_head = ints(-1, heads, width // heads)
    q = graph.op("Mul", graph.op("Reshape", q, by_head), np.float32((width // heads) ** -0.5))
    q = graph.op("Transpose", q, perm=[1, 0, 2])
    k = graph.op("Transpose", graph.op("Reshape", k, by_head), perm=[1, 2, 0])
    attention = graph.op("Softmax", graph.op("MatMul", q, k))  # (heads, from, to)
    received = graph.rows(graph.op("ReduceSum", attention, ints(0, 1), keepdims=0), 1)
    order = graph.ops("TopK", 2, received, graph.op("Shape", received))[1]
    order = graph.op("Add", order, ints(1))
    return graph.rows(order, 0, LATE_TOKENS), graph.rows(order, LATE_TOKENS)


def _box_priors(grid: int) -> Floats:
    """The logits of each cell's own centre and size."""
    row, column = np.divmod(np.arange(grid * grid), grid)
    one = np.ones(grid * grid)
    prior = np.stack([column + 1, row + 1, one, one], axis=1) / grid
    return np.asarray(np.log(prior + 1e-4) - np.log1p(-prior + 1e-4))


def _box_head(graph: Graph, head: StateDict, hidden: str, priors: str) -> str:
    """Centre and size (regions, 4), as fractions of the full grid."""
    x = graph.gelu(graph.exact_linear(hidden, head.affine("dense0")))
    x = graph.gelu(graph.exact_linear(x, head.affine("dense1")))
    return graph.op(
        "Sigmoid", graph.op("Add", graph.exact_linear(x, head.affine("dense2")), priors)
    )


def _class_head(graph: Graph, head: StateDict, hidden: str) -> tuple[str, str, str]:
    """A region's logit for a text is `(embedding . text + shift) * scale`."""
    embeddings = graph.op("LpNormalization", graph.exact_linear(hidden, head.affine("dense0")))
    scale = graph.op("Elu", graph.exact_linear(hidden, head.affine("logit_scale")))
    shift = graph.exact_linear(hidden, head.affine("logit_shift"))
    return embeddings, shift, graph.op("Add", scale, np.float32(1))
