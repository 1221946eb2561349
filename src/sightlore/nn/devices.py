"""Where networks run, and at what precision."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from sightlore.common.parallel import core_count

BATCH_PIXELS = 2**19


@cache
def device() -> torch.device:
    # glibc keeps freed memory only up to twice the largest block that it has seen freed, of under
    # 32 MiB. With less, a seventh of each training step goes on page faults.
    np.empty(31 * 2**20, np.uint8)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def training_dtype() -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is far slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def core_share(streams: int) -> Callable[[], AbstractContextManager[object]]:
    """Gives a context in which each of so many threads keeps to its share of the cores."""
    pools = ThreadpoolController().select(user_api="openmp")

    def share() -> AbstractContextManager[object]:
        torch.get_num_threads()  # a thread's first call to PyTorch would undo the limit
        limit: AbstractContextManager[object] = pools.limit(limits=max(1, core_count() // streams))
        return limit

    return share


def to_device(module: nn.Module) -> None:
    module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def autocast_context() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=training_dtype() == torch.bfloat16)


def autocast_forward(module: nn.Module, inputs: Tensor) -> Tensor:
    """In mixed precision, for training."""
    with autocast_context():
        outputs: Tensor = module(inputs)
    return outputs.float()


def as_batch(images: np.ndarray | Tensor) -> Tensor:
    """Images (n, side, side), as bytes or from 0 to 1, become floats (n, 1, side, side)."""
    tensor = torch.as_tensor(images).to(device())[:, None]
    return tensor / 255 if tensor.dtype == torch.uint8 else tensor.float()


def infer(module: nn.Module, images: Tensor) -> Tensor:
    """Outputs at full precision. Batch statistics are off, so each depends on its image alone."""
    module.eval()
    home = next(module.parameters()).device
    with torch.no_grad():
        chunks = images.split(max(1, BATCH_PIXELS // images[0].numel()))
        return torch.cat([module(chunk.to(home)).cpu() for chunk in chunks])


@contextmanager
def seeded(*seed: int) -> Iterator[np.random.Generator]:
    """Fix torch's random numbers for a while, and leave the caller's as they were."""
    rng = np.random.default_rng([part % 2**64 for part in seed])
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**62)))
        yield rng
