"""DINOv2 with registers as an ONNX graph."""

from typing import Any

import numpy as np
from onnx import TensorProto

from sightlore.common.arrays import Floats
from sightlore.pretrained.onnx_graph import Affine, Graph, ints
from sightlore.pretrained.transformer import Block, StateDict, spreading_rotation

PIXEL_MEAN, PIXEL_STD = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
# What `Block` asks for: the published name, and the scale that follows that layer.
_LAYERS = {
    "layer_norm1": ("norm1", None),
    "layer_norm2": ("norm2", None),
    "self_attn.q_proj": ("attention.attention.query", None),
    "self_attn.k_proj": ("attention.attention.key", None),
    "self_attn.v_proj": ("attention.attention.value", None),
    "self_attn.out_proj": ("attention.output.dense", "layer_scale1.lambda1"),
    "mlp.fc1": ("mlp.fc1", None),
    "mlp.fc2": ("mlp.fc2", "layer_scale2.lambda1"),
}


def patch_graph(weights: StateDict, config: dict[str, Any], quantised: bool) -> bytes:
    """Patches and their positions give each one's features, the scene, and where it attends."""
    graph, embeddings = Graph(quantised=quantised), weights.under("embeddings")
    width, heads, area = (
        config["hidden_size"],
        config["num_attention_heads"],
        config["patch_size"] ** 2,
    )
    patches = graph.op(
        "Cast", graph.input("patches", np.uint8, ["patches", 3 * area]), to=TensorProto.FLOAT
    )
    kernel = (
        embeddings["patch_embeddings.projection.weight"].transpose(2, 3, 1, 0).reshape(-1, width)
    )
    layer = Affine(kernel, embeddings["patch_embeddings.projection.bias"])
    x = graph.exact_linear(
        patches,
        layer.after_scaling(np.tile(1 / PIXEL_STD, area), np.tile(-PIXEL_MEAN / PIXEL_STD, area)),
    )
    x = graph.op("Add", x, graph.input("positions", np.float32, ["patches", width]))
    first = np.vstack(
        [
            embeddings["cls_token"][0] + embeddings["position_embeddings"][0, :1],
            embeddings["register_tokens"][0],
        ]
    )
    rotation = spreading_rotation(width)
    x = graph.op(
        "Unsqueeze", graph.op("MatMul", graph.op("Concat", first, x, axis=0), rotation), ints(0)
    )
    for index in range(config["num_hidden_layers"]):
        block = Block(
            graph, _as_block(weights.under(f"encoder.layer.{index}")), rotation, Graph.gelu
        )
        standard = block.standardise(x)
        q, k, v = (block.project(standard, role) for role in "qkv")
        x = block.add_mlp(block.add_attention(x, graph.attention(q, k, v, heads)))
    x = graph.norm(
        graph.op("MatMul", graph.op("Squeeze", x, ints(0)), rotation.T),
        *weights.scaling("layernorm"),
    )
    q, k = (graph.op("Reshape", each, ints(-1, heads, width // heads)) for each in (q, k))
    logits = graph.op(
        "ReduceSum",
        graph.op("Mul", graph.rows(k, len(first)), graph.rows(q, 0, 1)),
        ints(2),
        keepdims=0,
    )
    attention = graph.op(
        "Softmax", graph.op("Mul", logits, np.float32((width // heads) ** -0.5)), axis=0
    )
    outputs = {
        "features": graph.rows(x, len(first)),
        "scene": graph.rows(x, 0, 1),
        "attention": attention,
    }
    return graph.serialise({name: (tensor, None) for name, tensor in outputs.items()})


def _as_block(published: StateDict) -> StateDict:
    def read(name: str) -> Floats:
        layer, _, kind = name.rpartition(".")
        own, scale = _LAYERS[layer]
        values = published[f"{own}.{kind}"]
        return (values.T * published[scale]).T if scale else values

    return StateDict(read)
