"""Training. Each step is seeded by its number, so a resumed run ends as an unbroken one."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from safetensors import torch as safetensors
from torch import Tensor, nn

from sightlore.common.arrays import Floats
from sightlore.common.cache import Cache
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import seeded, to_device
from sightlore.nn.optimiser import Optimiser
from sightlore.nn.tensors import strip_prefix, tensors_of

CHECKPOINT_SECONDS = 15.0
Losses = Callable[[np.random.Generator], Tensor]  # one loss, or a vector of parts that add up


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 4e-3
    decay: float = 0.05
    seed: int = 0
    # Of the rate, for parameters whose names start so. Pre-trained ones move less.
    shares: Mapping[str, float] = field(default_factory=dict)
    muon: bool = True
    # A time to fill. Each of the `steps` then lasts its share of it, and takes as many as fit.
    seconds: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.steps < 1:
            raise SightloreError(f"Training needs at least one step, not {self.steps}.")

    def rate_at(self, step: int) -> float:
        warming = (step + 1) / min(50, 1 + self.steps // 10)
        return self.rate * min(warming, 1, (1 - step / self.steps) / 0.7)


def digest(*parts: object) -> str:
    """Names a run by all that decides its result."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
    return hashed.hexdigest()


def train(
    module: nn.Module,
    losses: Losses,
    schedule: Schedule,
    reporter: Reporter,
    *,
    label: str = "Training",
    resume: str | None = None,
    on_step: Callable[[int], None] | None = None,
) -> Floats:
    """Returns the losses (steps, parts). With a `digest` to `resume` by, progress is cached."""
    to_device(module)
    for name, count in module.named_buffers():
        if name.endswith("num_batches_tracked"):
            count.zero_()
    optimiser, cache = (
        Optimiser(module, schedule.decay, schedule.shares, schedule.muon),
        Cache("training-2"),
    )
    start = [tensor.numpy() for tensor in tensors_of(module).values()] if resume else []
    key = digest(resume, schedule, *start)
    # Plain numbers: a small tensor kept from each step would pin that step's freed memory.
    history: list[list[float]] = []
    taken = 0
    if resume and (stored := cache.get(key)):
        tensors = safetensors.load(stored)
        module.load_state_dict(strip_prefix("module.", tensors))
        for name, value in strip_prefix("optimiser.", tensors).items():
            optimiser.state[name].copy_(value)
        history = tensors["history"].tolist()
        taken = int(tensors["taken"])
        reporter.note(f"Resuming after step {len(history)} of {schedule.steps}.")

    def save() -> None:
        state = {f"optimiser.{k}": v.cpu().contiguous() for k, v in optimiser.state.items()}
        state |= tensors_of(module, "module.") | {"history": torch.tensor(history)}
        state["taken"] = torch.tensor(taken)
        cache.put(key, safetensors.save(state))

    started = saved = time.monotonic()
    remaining, share = range(len(history), schedule.steps), (schedule.seconds or 0) / schedule.steps
    for step in reporter.track(remaining, label, len(remaining)):
        while True:
            reporter.check()
            module.train()
            with seeded(schedule.seed, taken) as rng:
                parts = losses(rng).reshape(-1)
            torch.autograd.backward(parts.sum())
            optimiser.step(taken, schedule.rate_at(step))
            taken += 1
            if time.monotonic() - started >= share * (step + 1 - remaining.start):
                break
        history.append(parts.tolist())
        if on_step:
            on_step(step + 1)
        if resume and (time.monotonic() - saved > CHECKPOINT_SECONDS or step == remaining[-1]):
            save()
            saved = time.monotonic()
    module.eval()
    return np.array(history)
