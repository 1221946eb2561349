"""Training one scorer on prepared demonstrations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sightlore.common.reporting import Reporter
from sightlore.shapes.ordering import sequence_numbers
from sightlore.shapes.progress.objectives import OBJECTIVES
from sightlore.shapes.progress.scorers import Scorer
from sightlore.shapes.training.hardware import apply, device, quickly
from sightlore.shapes.training.loop import Schedule, train
from sightlore.shapes.training.warping import Warp

FRAMES_A_STEP = 64
LONGEST = 10  # frames of one demonstration in a step
UPRIGHT = Warp(zoom=0.06, stretch=0.04, shift=0.06)
ANY_WAY_UP = replace(UPRIGHT, mirror=True, quarter_turns=True)
STEPS, RATE = 80, 4e-3


@dataclass(frozen=True)
class Lesson:
    views: Tensor  # (views, frames, ...): silhouettes, or the features of photos in several poses
    rivals: list[Tensor] | None = None  # for each frame, the states (n, 1, side, side) one move on


def train_scorer(
    scorer: Scorer, lessons: Sequence[Lesson], method: str, seed: int, reporter: Reporter
) -> None:
    warp = UPRIGHT if scorer.oriented else ANY_WAY_UP

    def loss(rng: np.random.Generator) -> Tensor:
        batch: list[Tensor] = []
        lengths: list[int] = []
        while sum(map(len, batch)) < FRAMES_A_STEP:
            lesson = lessons[int(rng.integers(len(lessons)))]
            frames = lesson.views[0 if scorer.oriented else rng.integers(len(lesson.views))]
            steps = np.sort(rng.permutation(np.arange(1, len(frames) - 1))[: LONGEST - 2])
            steps = np.array([0, *steps, len(frames) - 1])
            rivals = [lesson.rivals[k] for k in steps] if lesson.rivals and method != "sl" else []
            batch.append(
                torch.cat([frames[steps], *(r[rng.integers(len(r), size=1)] for r in rivals)])
            )
            lengths.append(len(steps))
        sizes, inputs = [len(part) for part in batch], torch.cat(batch).to(device())
        logits = quickly(scorer, warp(inputs, sequence_numbers(sizes)) if scorer.blocks else inputs)
        parts = zip(logits.split(sizes), lengths, strict=True)
        return torch.stack([OBJECTIVES[method](p[:n], p[n:].view(n, -1)) for p, n in parts]).mean()

    train(scorer, loss, Schedule(STEPS, RATE, seed=seed), reporter)
    _calibrate(scorer, lessons)


def _calibrate(scorer: Scorer, lessons: Sequence[Lesson]) -> None:
    """Stretch the logits so that under any method, step i of n scores about i / (n + 1)."""
    logits = torch.cat([apply(scorer, lesson.views[0]) for lesson in lessons])
    counts = [lesson.views.shape[1] for lesson in lessons]
    wanted = torch.cat([torch.arange(1, n + 1) / (n + 1) for n in counts]).logit()
    gain = float(wanted.std() / logits.std().clamp(min=1e-6))
    scorer.head.weight.data *= gain
    scorer.head.bias.data = gain * (scorer.head.bias.data - float(logits.mean())) + float(
        wanted.mean()
    )
