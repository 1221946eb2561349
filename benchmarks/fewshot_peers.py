"""Time to the peers' accuracy on Omniglot, 5-way 1-shot, from random weights.

Needs `pip install --no-deps easyfsl higher`. Each peer trains by its standard recipe for a fixed
time. Sightlore then trains for ever more steps, afresh, until it is as accurate.
"""

import sys
import time
from unittest.mock import MagicMock

import numpy as np
import torch
from common import parser
from torch import nn
from torch.nn.functional import cross_entropy

from sightlore import Reporter, fewshot
from sightlore.nn.loop import Schedule
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.meta_learning import RATE, episode_accuracy, meta_train
from sightlore.shapes.fewshot.methods import METHODS
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.registry import build

WAY, TESTS = 5, 400
LABELS = torch.arange(WAY)


def conv4(*head):
    def block(inputs):
        return nn.Conv2d(inputs, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(2)

    return nn.Sequential(
        *(layer for n in (1, 64, 64, 64) for layer in block(n)), nn.Flatten(), *head
    )


def tasks(episodes, count, rng):
    for drawn in episodes.draw(count, rng):
        images = torch.tensor(episodes.classes.images[drawn.ravel()])[:, None] / 255
        yield images[:WAY], images[WAY:], LABELS.repeat(len(drawn) - 1)


def easyfsl_recipe():
    for unused in ("torchvision", "torchvision.models", "torchvision.models.resnet"):
        sys.modules[unused] = MagicMock()
    from easyfsl.methods import PrototypicalNetworks

    model = PrototypicalNetworks(conv4())

    def logits(support, queries, training):
        model.train(training).process_support_set(support, LABELS)
        return model(queries)

    return model, logits, 1


def higher_recipe():
    """As in its own example, whose queries share their batch statistics."""
    import higher

    model = conv4(nn.Linear(64, WAY))
    inner = torch.optim.SGD(model.parameters(), 0.4)

    def logits(support, queries, training):
        with higher.innerloop_ctx(
            model, inner, copy_initial_weights=False, track_higher_grads=training
        ) as (adapted, step):
            step.step(cross_entropy(adapted(support), LABELS))
            return adapted(queries)

    return model, logits, 16


def peer_accuracy(recipe, seen, unseen, seconds):
    model, logits, batch = recipe()
    optimiser, rng = torch.optim.Adam(model.parameters(), 1e-3), np.random.default_rng(0)
    start = time.perf_counter()
    while time.perf_counter() - start < seconds:
        optimiser.zero_grad()
        for support, queries, truth in tasks(seen, batch, rng):
            cross_entropy(logits(support, queries, True), truth).backward()
        optimiser.step()
    tests = tasks(unseen, TESTS, np.random.default_rng(0))
    return np.mean([(logits(s, q, False).argmax(dim=1) == t).float().mean() for s, q, t in tests])


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=45)
    chosen = arguments.parse_args()
    archives = (
        chosen.data / f"shapes/omniglot/images_{p}.zip" for p in ("background", "evaluation")
    )
    seen, unseen = (
        Episodes(Classes.of(fewshot.read_examples(a), View("drawing", 28)), WAY, 1)
        for a in archives
    )
    # Prototypes may be trained on wider episodes than they are tested on: `--way 20 --tasks 2`.
    for method, recipe, way, batch in (
        ("proto", easyfsl_recipe, 20, 2),
        ("maml", higher_recipe, WAY, 4),
    ):
        torch.manual_seed(0)
        goal = peer_accuracy(recipe, seen, unseen, chosen.seconds)
        for steps in (40 * 1.5 ** np.arange(8)).astype(int):
            learner, start = METHODS[method](build("conv4"), WAY), time.perf_counter()
            meta_train(
                learner,
                Episodes(seen.classes, way, 1),
                batch,
                Schedule(int(steps), RATE),
                Reporter(quiet=True),
                lambda _: None,
            )
            seconds, reached = (
                time.perf_counter() - start,
                episode_accuracy(learner, unseen, TESTS).mean,
            )
            if reached >= goal or seconds > chosen.seconds:
                break
        print(
            f"{method}: the peer has {goal:.1%} after {chosen.seconds:.0f} s; Sightlore "
            f"{reached:.1%} after {seconds:.1f} s, {chosen.seconds / seconds:.1f} times sooner.",
            flush=True,
        )


if __name__ == "__main__":
    main()
