"""A network as an ONNX file."""

import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sightlore.common.files import PathLike, require_absent, write_whole


def export_onnx(
    module: nn.Module, example: Tensor, output: str, about: Mapping[str, Any], out: PathLike
) -> Path:
    """The input is "images", of any batch size. `about` goes into the file's metadata as JSON."""
    require_absent(path := Path(out))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.cpu().eval(),
            (torch.cat([example, example]),),  # a batch of one would be taken as fixed
            input_names=["images"],
            output_names=[output],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update({key: json.dumps(value) for key, value in about.items()})
    write_whole({path: program.model_proto.SerializeToString()})
    return path
