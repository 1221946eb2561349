"""Transformer layers as ONNX nodes, built straight from published weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.pretrained.onnx_graph import Affine, Graph


@dataclass(frozen=True)
class StateDict:
    """Published weights by name, each read when it is asked for."""

    read: Callable[[str], Floats]
    prefix: str = ""

    def under(self, name: str) -> "StateDict":
        return StateDict(self.read, f"{self.prefix}{name}.")

    def __getitem__(self, name: str) -> Floats:
        return self.read(self.prefix + name).astype(np.float32, copy=False)

    def affine(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"].T, self[f"{name}.bias"])

    def scaling(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


@dataclass(frozen=True)
class Block:
    """One transformer layer, on a rotated residual stream of shape (batch, tokens, width)."""

    graph: Graph
    weights: StateDict
    rotation: Floats
    activation: Callable[[Graph, str], str] = Graph.quick_gelu

    def standardise(self, x: str) -> str:
        width = len(self.rotation)
        return self.graph.norm(x, np.ones(width, np.float32), np.zeros(width, np.float32))

    def project(self, standard: str, role: str) -> str:
        return self.graph.linear(standard, self._reader("layer_norm1", f"self_attn.{role}_proj"))

    def add_attention(self, x: str, attended: str) -> str:
        return self.graph.op(
            "Add", x, self.graph.linear(attended, self._writer("self_attn.out_proj"))
        )

    def add_mlp(self, x: str) -> str:
        wide = self.graph.linear(self.standardise(x), self._reader("layer_norm2", "mlp.fc1"))
        change = self.graph.linear(
            self.activation(self.graph, wide), self._writer("mlp.fc2"), spiky=True
        )
        return self.graph.op("Add", x, change)

    def _reader(self, norm: str, name: str) -> Affine:
        layer = self.weights.affine(name).after_scaling(*self.weights.scaling(norm))
        return layer.reading(self.rotation)

    def _writer(self, name: str) -> Affine:
        return self.weights.affine(name).writing(self.rotation)


def spreading_rotation(width: int) -> Floats:
    """An orthogonal matrix that smears each channel over all, and commutes with layer norm.

    A few channels of the residual stream are huge and would use up the range of a byte. The matrix
    is circulant with a chirp's spectrum; a phase of zero at frequency zero keeps the mean.
    """
    frequencies = np.arange(width // 2 + 1)
    spectrum = np.exp(2j * np.pi * frequencies**2 / width)
    spectrum[-1] = 1
    offsets = np.subtract.outer(np.arange(width), np.arange(width)) % width
    return np.asarray(np.fft.irfft(spectrum, width)[offsets], np.float32)
