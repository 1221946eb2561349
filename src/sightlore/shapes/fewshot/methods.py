"""Prototypical Networks, ANIL, MAML and the linear probe, behind one interface.

Each maps episodes (tasks, shot + queries, way, 1, side, side) to the queries' logits
(tasks, queries * way, way). A query's logits never depend on the other queries once training is
over, which is not so in MAML's published code.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.nn.devices import autocast_context, autocast_forward
from sightlore.nn.layers import Norm
from sightlore.shapes.networks.network import Network

INNER_RATE = 0.4
LONGEST_STEP = 0.05  # of a kernel's length
PROBE_STEPS = 60
# Labels are arbitrary, so a head that moved at the usual rate would only add noise.
HEAD_RATE_SCALE = 0.02


class Method(nn.Module):
    def __init__(self, network: Network, way: int) -> None:
        super().__init__()
        self.network = network

    def forward(self, episodes: Tensor, shot: int) -> Tensor:
        features = autocast_forward(self.network, episodes.flatten(0, 2)).unflatten(
            0, episodes.shape[:3]
        )
        return self.compare(features[:, :shot], features[:, shot:].flatten(1, 2))

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        """Features (tasks, shot, way, width) and (tasks, n, width) give logits (tasks, n, way)."""
        raise NotImplementedError


class Prototypes(Method):
    """Distances between unit vectors, at a learned scale, so that any start suits them."""

    def __init__(self, network: Network, way: int) -> None:
        super().__init__(network, way)
        self.log_scale = nn.Parameter(torch.tensor([2.5]))

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        prototypes = functional.normalize(support, dim=-1).mean(dim=1)
        similarity = 2 * functional.normalize(queries, dim=-1) @ prototypes.mT
        return self.log_scale.exp() * (similarity - prototypes.square().sum(dim=-1)[:, None])


class Anil(Method):
    """MAML that adapts only its head. That gradient has a closed form, so tasks are batched."""

    def __init__(self, network: Network, way: int) -> None:
        super().__init__(network, way)
        self.vectors = nn.Parameter(torch.zeros(way, network.width))

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        # What all of an episode's images share would swamp the step.
        centre = support.mean(dim=(1, 2))[:, None]
        return (queries - centre) @ _descend(
            HEAD_RATE_SCALE * self.vectors, support - centre[:, None], INNER_RATE, 1
        ).mT


class Probe(Method):
    """Logistic regression on an episode's support, over a frozen network."""

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        centre = support.mean(dim=(1, 2))[:, None]
        support = functional.normalize(support - centre[:, None], dim=-1)
        start = support.new_zeros(support.shape[2:])
        return (queries - centre) @ _descend(start, support, support.shape[2], PROBE_STEPS).mT


class Maml(Method):
    """One inner step on every weight, with second-order gradients."""

    def __init__(self, network: Network, way: int) -> None:
        super().__init__(network, way)
        self.learner = nn.Sequential(network, Norm(network.width), nn.Linear(network.width, way))
        nn.init.zeros_(self.learner.get_parameter("2.weight"))

    def forward(self, episodes: Tensor, shot: int) -> Tensor:
        norms = [module for module in self.modules() if isinstance(module, Norm)]
        try:
            for norm in norms:
                norm.support = shot * episodes.shape[2]
            return torch.stack([self._adapted(episode, shot) for episode in episodes])
        finally:
            for norm in norms:
                norm.support = 0

    def _adapted(self, episode: Tensor, shot: int) -> Tensor:
        weights, support = dict(self.learner.named_parameters()), episode[:shot].flatten(0, 1)
        with torch.enable_grad():
            loss = episode_loss(autocast_forward(self.learner, support)[None])
            gradients = torch.autograd.grad(
                loss, list(weights.values()), create_graph=self.training
            )
        stepped = {
            name: weight - _inner_rate(weight, gradient) * gradient
            for (name, weight), gradient in zip(weights.items(), gradients, strict=True)
        }
        with autocast_context():
            logits: Tensor = torch.func.functional_call(
                self.learner, stepped, episode.flatten(0, 1)
            )
        return logits[len(support) :].float()


METHODS: dict[str, type[Method]] = {"proto": Prototypes, "maml": Maml, "anil": Anil}


def episode_labels(logits: Tensor) -> Tensor:
    tasks, count, way = logits.shape
    return (torch.arange(count, device=logits.device) % way).expand(tasks, count)


def episode_loss(logits: Tensor) -> Tensor:
    return functional.cross_entropy(logits.mT, episode_labels(logits))


def _inner_rate(weight: Tensor, gradient: Tensor) -> Tensor | float:
    """Through a norm on a few images, a kernel's gradient can be large enough to wipe it out."""
    if weight.ndim < 4:
        return INNER_RATE
    longest: Tensor = LONGEST_STEP * weight.norm() / (gradient.norm() + 1e-9)
    return longest.clamp(max=INNER_RATE).detach()


def _descend(head: Tensor, support: Tensor, rate: float, steps: int) -> Tensor:
    """Gradient steps on the cross-entropy of a linear head (way, width), for each task."""
    flat = support.flatten(1, 2)
    for _ in range(steps):
        probabilities = (flat @ head.mT).softmax(dim=-1)
        errors = probabilities - functional.one_hot(episode_labels(probabilities), support.shape[2])
        head = head - rate * errors.mT @ flat / flat.shape[1]
    return head
