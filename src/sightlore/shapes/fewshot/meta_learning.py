"""Training a method on episodes, and measuring it on others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sightlore.common.arrays import Floats, Ints
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import as_batch, device, infer, to_device
from sightlore.nn.loop import Schedule, digest, train
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.methods import Maml, Method, episode_labels, episode_loss

RATE = 1e-2


@dataclass(frozen=True)
class Accuracy:
    mean: float
    interval: float  # 95%, either way

    @classmethod
    def of(cls, samples: Floats) -> "Accuracy":
        return cls(float(samples.mean()), float(1.96 * samples.std(ddof=1) / len(samples) ** 0.5))

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.interval:.1f}"


def meta_train(
    method: Method,
    episodes: Episodes,
    tasks: int,
    schedule: Schedule,
    reporter: Reporter,
    on_step: Callable[[int], None] | None = None,
) -> Floats:
    """A run with `on_step`, as for a learning curve, always starts afresh."""

    def loss(rng: np.random.Generator) -> Tensor:
        return episode_loss(method(_images(episodes, episodes.draw(tasks, rng)), episodes.shot))

    classes = episodes.classes
    key = digest(
        type(method).__name__, classes.images, classes.labels, episodes.way, episodes.shot, tasks
    )
    return train(method, loss, schedule, reporter, resume=None if on_step else key, on_step=on_step)


def episode_accuracy(method: Method, episodes: Episodes, count: int) -> Accuracy:
    to_device(method.eval())
    drawn, shot = episodes.draw(count, np.random.default_rng(0)), episodes.shot
    with torch.no_grad():
        if isinstance(method, Maml):
            logits = torch.cat([method(_images(episodes, each[None]), shot) for each in drawn])
        else:  # each image is encoded once, however many episodes it is in
            used, places = np.unique(drawn, return_inverse=True)
            features = infer(method.network, as_batch(episodes.classes.images[used]))[places].to(
                device()
            )
            logits = method.compare(features[:, :shot], features[:, shot:].flatten(1, 2))
    return Accuracy.of(
        (logits.argmax(dim=-1) == episode_labels(logits)).float().mean(dim=1).cpu().numpy()
    )


def _images(episodes: Episodes, drawn: Ints) -> Tensor:
    return torch.unflatten(as_batch(episodes.classes.images[drawn.ravel()]), 0, drawn.shape)
