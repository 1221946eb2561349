"""A network as an ONNX file."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from sightlore.common.files import PathLike, require_absent, write_whole

if TYPE_CHECKING:
    from onnx import ModelProto


def export_onnx(
    module: nn.Module, example: Tensor, output: str, about: Mapping[str, Any], out: PathLike
) -> Path:
    """The input is "images", of any batch size. `about` goes into the file's metadata as JSON."""
    require_absent(path := Path(out))
    pair = torch.cat([example, example])  # a batch of one would be taken as fixed
    graph = to_onnx(module, [pair], ["images"], [output], [{0: "batch"}])
    for key, value in about.items():
        graph.metadata_props.add(key=key, value=json.dumps(value))
    write_whole({path: graph.SerializeToString()})
    return path


def to_onnx(
    module: nn.Module,
    examples: Sequence[Tensor],
    inputs: Sequence[str],
    outputs: Sequence[str],
    dynamic_shapes: Sequence[Any],
    opset: int | None = None,
) -> "ModelProto":
    plain = deepcopy(module).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            plain.eval(),
            tuple(examples),
            input_names=inputs,
            output_names=outputs,
            dynamic_shapes=tuple(dynamic_shapes),
            opset_version=opset,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    return program.model_proto
