"""SigLIP's two towers as ONNX graphs. Each gives an embedding of length one."""

import numpy as np

from sightlore.pretrained.onnx_graph import Affine, Graph, ints
from sightlore.pretrained.transformer import Block, StateDict, spreading_rotation

WIDTH, HEADS, LAYERS, PATCH, GRID = 768, 12, 12, 16, 14  # of the base models at 224 pixels


def vision_graph(weights: StateDict, quantised: bool) -> bytes:
    graph, tower = Graph(quantised=quantised), weights.under("vision_model")
    inputs = 3 * PATCH**2
    kernel = tower["embeddings.patch_embedding.weight"].transpose(2, 3, 1, 0).reshape(inputs, WIDTH)
    layer = Affine(kernel, tower["embeddings.patch_embedding.bias"])
    layer = layer.after_scaling(np.full(inputs, 2 / 255), np.full(inputs, -1.0))
    x = graph.pixel_linear(graph.input("patches", np.uint8, [GRID**2, inputs]), layer)
    x = _layers(graph, tower, x, "post_layernorm")

    # A learned probe attends to the tokens.
    head = tower.under("head")
    joint = head["attention.in_proj_weight"], head["attention.in_proj_bias"]
    q, k, v = (Affine(w.T, b) for w, b in zip(*(np.split(each, 3) for each in joint), strict=True))
    probe = graph.op("Identity", head["probe"] @ q.weight + q.bias)
    x = graph.attention(probe, graph.linear(x, k), graph.linear(x, v), HEADS)
    x = graph.exact_linear(x, head.affine("attention.out_proj"))
    wide = graph.exact_linear(graph.norm(x, *head.scaling("layernorm")), head.affine("mlp.fc1"))
    x = graph.op("Add", x, graph.exact_linear(_gelu(graph, wide), head.affine("mlp.fc2")))
    return graph.serialise({"embedding": (graph.op("LpNormalization", x), None)})


def text_graph(weights: StateDict, quantised: bool) -> bytes:
    """It takes the tokens' own embeddings, whose table is half of the weights."""
    graph, tower = Graph(quantised=quantised), weights.under("text_model")
    x = graph.input("tokens", np.float32, ["length", WIDTH])
    last = graph.op("Gather", _layers(graph, tower, x, "final_layer_norm"), ints(-1), axis=1)
    x = graph.exact_linear(last, tower.affine("head"))
    return graph.serialise({"embedding": (graph.op("LpNormalization", x), None)})


def _layers(graph: Graph, tower: StateDict, x: str, norm: str) -> str:
    """(tokens, width) gives (1, tokens, width)."""
    rotation = spreading_rotation(WIDTH)
    x = graph.op("Add", x, tower["embeddings.position_embedding.weight"][None])
    x = graph.op("MatMul", x, rotation)
    for index in range(LAYERS):
        block = Block(graph, tower.under(f"encoder.layers.{index}"), rotation, _gelu)
        standard = block.standardise(x)
        q, k, v = (block.project(standard, role) for role in "qkv")
        x = block.add_mlp(block.add_attention(x, graph.attention(q, k, v, HEADS)))
    return graph.norm(graph.op("MatMul", x, rotation.T), *tower.scaling(norm))


def _gelu(graph: Graph, x: str) -> str:
    return graph.op("FastGelu", x, domain="com.microsoft")
