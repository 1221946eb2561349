"""A module's tensors by name, as safetensors stores them."""

import torch
from torch import Tensor, nn


def tensors_of(module: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    state = module.state_dict(prefix=prefix)
    return {
        name: value.cpu().clone(memory_format=torch.contiguous_format)
        for name, value in state.items()
    }


def strip_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
