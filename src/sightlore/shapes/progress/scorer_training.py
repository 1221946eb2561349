"""Training one scorer on prepared demonstrations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sightlore.common.reporting import Reporter
from sightlore.nn.devices import autocast_forward, device, infer
from sightlore.nn.loop import Schedule, train
from sightlore.shapes.progress.objectives import OBJECTIVES
from sightlore.shapes.progress.scorers import Scorer
from sightlore.shapes.training.augmentation import Warp
from sightlore.shapes.training.ordering import sequence_numbers

FRAMES_A_STEP = 64
LONGEST = 10  # frames of one demonstration in a step
UPRIGHT = Warp(zoom=0.06, stretch=0.04, shift=0.06)
ANY_WAY_UP = replace(UPRIGHT, mirror=True, quarter_turns=True)
STEPS, RATE = 80, 4e-3


@dataclass(frozen=True)
class Trajectory:
    """A demonstration as a scorer takes it."""

    inputs: Tensor  # (poses, frames, ...): silhouettes, or the features of photos
    negatives: list[Tensor] | None = None  # for each frame, the states (n, 1, side, side) a move on


def train_scorer(
    scorer: Scorer, trajectories: Sequence[Trajectory], method: str, seed: int, reporter: Reporter
) -> None:
    warp = UPRIGHT if scorer.oriented else ANY_WAY_UP

    def loss(rng: np.random.Generator) -> Tensor:
        batch: list[Tensor] = []
        lengths: list[int] = []
        while sum(map(len, batch)) < FRAMES_A_STEP:
            trajectory = trajectories[int(rng.integers(len(trajectories)))]
            pose = 0 if scorer.oriented else rng.integers(len(trajectory.inputs))
            frames = trajectory.inputs[pose]
            steps = np.sort(rng.permutation(np.arange(1, len(frames) - 1))[: LONGEST - 2])
            steps = np.array([0, *steps, len(frames) - 1])
            offered = trajectory.negatives if method != "sl" else None
            negatives = [offered[k] for k in steps] if offered else []
            batch.append(
                torch.cat([frames[steps], *(r[rng.integers(len(r), size=1)] for r in negatives)])
            )
            lengths.append(len(steps))
        sizes, inputs = [len(part) for part in batch], torch.cat(batch).to(device())
        logits = autocast_forward(
            scorer, warp(inputs, sequence_numbers(sizes)) if scorer.blocks else inputs
        )
        parts = zip(logits.split(sizes), lengths, strict=True)
        return torch.stack([OBJECTIVES[method](p[:n], p[n:].view(n, -1)) for p, n in parts]).mean()

    train(scorer, loss, Schedule(STEPS, RATE, seed=seed), reporter)
    _calibrate(scorer, trajectories)


def _calibrate(scorer: Scorer, trajectories: Sequence[Trajectory]) -> None:
    """Stretch the logits so that under any method, step i of n scores about i / (n + 1)."""
    logits = torch.cat([infer(scorer, trajectory.inputs[0]) for trajectory in trajectories])
    counts = [trajectory.inputs.shape[1] for trajectory in trajectories]
    wanted = torch.cat([torch.arange(1, n + 1) / (n + 1) for n in counts]).logit()
    gain = float(wanted.std() / logits.std().clamp(min=1e-6))
    scorer.head.weight.data *= gain
    scorer.head.bias.data = gain * (scorer.head.bias.data - float(logits.mean())) + float(
        wanted.mean()
    )
