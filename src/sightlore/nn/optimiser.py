"""Muon (Jordan et al. 2024) for hidden weight matrices, and AdamW for the rest.

Orthogonal updates reach a given accuracy in far fewer steps than Adam's, which is what counts on
a CPU. torch's own Muon takes no convolutions, and insists on bfloat16.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from sightlore.nn.devices import training_dtype

MOMENTUM, SMOOTHING = 0.9, 0.99
NARROWEST, LARGEST = 16, 600_000


class Optimiser:
    def __init__(
        self, module: nn.Module, decay: float, shares: Mapping[str, float], muon: bool
    ) -> None:
        """`shares` scale the rate of the parameters whose names start so."""
        self._decay = decay
        self._parameters = {k: p for k, p in module.named_parameters() if p.requires_grad}
        self._shares = {
            name: next((share for start, share in shares.items() if name.startswith(start)), 1.0)
            for name in self._parameters
        }
        self.state = {f"mean.{k}": torch.zeros_like(p) for k, p in self._parameters.items()}
        self.state |= {
            f"square.{k}": torch.zeros_like(p)
            for k, p in self._parameters.items()
            if not (muon and k.endswith("weight") and _suits_muon(p))
        }

    @torch.no_grad()
    def step(self, number: int, full_rate: float) -> None:
        for name, parameter in self._parameters.items():
            if (gradient := parameter.grad) is None:
                continue
            parameter.grad, rate = None, full_rate * self._shares[name]
            mean = self.state[f"mean.{name}"].lerp_(gradient, 1 - MOMENTUM)
            if parameter.ndim > 1:
                parameter.mul_(1 - rate * self._decay)
            if (square := self.state.get(f"square.{name}")) is None:
                parameter.sub_(_orthogonal(gradient.lerp_(mean, MOMENTUM)), alpha=rate)
                continue
            square.lerp_(gradient.add_(1e-12).square_(), 1 - SMOOTHING)  # denormals are slow
            unbias = (1 - SMOOTHING ** (number + 1)) ** 0.5 / (1 - MOMENTUM ** (number + 1))
            parameter.addcdiv_(
                mean, torch.sqrt(square, out=gradient).add_(1e-8), value=-rate * unbias
            )


def _suits_muon(weight: Tensor) -> bool:
    """Not first layers, depthwise kernels, heads, or what would outlast the step itself."""
    rows, size = len(weight), weight.numel()
    return rows >= NARROWEST and size >= 2 * NARROWEST * rows and size <= LARGEST


def _orthogonal(update: Tensor) -> Tensor:
    """Singular values near one by Newton-Schulz steps, then scaled to the size of Adam's update."""
    x = update.flatten(1)
    tall = x.shape[0] > x.shape[1]
    x = ((x.T if tall else x) / (x.norm() + 1e-12)).to(training_dtype())
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).reshape(update.shape).float().mul_(0.2 * x.shape[1] ** 0.5)
