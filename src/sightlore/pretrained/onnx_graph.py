"""A small builder for ONNX transformer graphs, in float or with 8-bit matrix products."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import TensorProto, helper, numpy_helper

from sightlore.common.arrays import Floats

Operand = str | np.ndarray | np.generic
Shaped = tuple[str, Sequence[int | str] | None]  # a tensor's name, and its shape if stated

# Seven bits: without VNNI, x86 sums pairs of byte products in 16 bits, and eight would overflow.
WEIGHT_LEVELS = 63
OPSET = 21  # ndonnx's, so that an export takes a graph in as it is


@dataclass(frozen=True)
class Affine:
    """The map `x @ weight + bias`."""

    weight: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)

    def after_scaling(self, gain: Floats, offset: Floats) -> "Affine":
        """Absorb an elementwise `x * gain + offset` that comes before this map."""
        return Affine(gain[:, None] * self.weight, offset @ self.weight + self.bias)

    def reading(self, rotation: Floats) -> "Affine":
        """The same map, for inputs that arrive rotated."""
        return Affine(rotation.T @ self.weight, self.bias)

    def writing(self, rotation: Floats) -> "Affine":
        """The same map, with its outputs rotated."""
        return Affine(self.weight @ rotation, self.bias @ rotation)


def ints(*values: int) -> np.ndarray:
    return np.array(values, dtype=np.int64)


class Graph:
    """Collects nodes. Each method takes tensor names or constants and returns a tensor's name."""

    def __init__(self, *, quantised: bool) -> None:
        self._quantised = quantised
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def ops(self, kind: str, count: int, *operands: Operand, **attributes: Any) -> list[str]:
        names = [self._named(operand) for operand in operands]
        outputs = [f"{kind}{len(self._nodes)}.{k}" for k in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def rows(self, x: str, start: int, stop: int = 2**31) -> str:
        return self.op("Slice", x, ints(start), ints(stop), ints(0))

    def norm(self, x: str, gain: Floats, offset: Floats) -> str:
        return self.op("LayerNormalization", x, gain, offset, epsilon=1e-5)

    def exact_linear(self, x: str, layer: Affine) -> str:
        return self.op("Add", self.op("MatMul", x, layer.weight), layer.bias)

    def linear(self, x: str, layer: Affine, *, spiky: bool = False) -> str:
        """Apply `layer`. Ranges come from the tensor at hand, so nothing needs calibrating.

        `spiky` is for mostly positive inputs whose rows peak at very different heights: each row
        gets its own range.
        """
        if not self._quantised:
            return self.exact_linear(x, layer)
        if not spiky:
            return self.op("Add", self._integer_product(x, layer.weight), layer.bias)
        peak = self.op("Max", self.op("ReduceMax", x, ints(-1)), np.float32(1))
        product = self._integer_product(self.op("Div", x, peak), layer.weight)
        return self.op("Add", self.op("Mul", product, peak), layer.bias)

    def pixel_linear(self, pixels: str, layer: Affine) -> str:
        """Apply `layer` to bytes (patches, area * 3), which need no range of their own."""
        if not self._quantised:
            return self.exact_linear(self.op("Cast", pixels, to=TensorProto.FLOAT), layer)
        step = np.abs(layer.weight).max(axis=0) / (WEIGHT_LEVELS - 1)
        # Each weight's rounding error is passed to the next pixel's, whose value is much the same.
        running = np.rint((layer.weight / step).reshape(-1, 3, len(step)).cumsum(axis=0))
        levels = np.diff(running, axis=0, prepend=0).reshape(layer.weight.shape).astype(np.int8)
        product = self.op("Cast", self.op("MatMulInteger", pixels, levels), to=TensorProto.FLOAT)
        return self.op("Add", self.op("Mul", product, step), layer.bias)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def quick_gelu(self, x: str) -> str:
        return self.op("QuickGelu", x, alpha=1.702, domain="com.microsoft")

    def attention(self, q: str, k: str, v: str, heads: int, *, causal: bool = False) -> str:
        """q, k, v: (batch, tokens, width)."""
        return self.op(
            "MultiHeadAttention",
            *(q, k, v),
            num_heads=heads,
            unidirectional=int(causal),
            domain="com.microsoft",
        )

    def serialise(self, outputs: Mapping[str, Shaped]) -> bytes:
        renames, results = [], []
        for name, (tensor, shape) in outputs.items():
            renames.append(helper.make_node("Identity", [tensor], [name]))
            results.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        graph = helper.make_graph(
            self._nodes + renames, "sightlore", self._inputs, results, self._constants
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return bytes(model.SerializeToString())

    def _integer_product(self, x: str, weight: Floats) -> str:
        step = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_LEVELS
        levels = np.rint(weight / step).astype(np.int8)
        bytes_, scale, zero = self.ops("DynamicQuantizeLinear", 3, x)
        product = self.op("MatMulInteger", bytes_, levels, zero, np.zeros(len(step), np.int8))
        product = self.op("Cast", product, to=TensorProto.FLOAT)
        return self.op("Mul", product, self.op("Mul", scale, step))

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        value = np.asarray(operand)
        if value.dtype.kind == "f":
            value = value.astype(np.float32)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name
