"""What the networks are made of."""

import torch
from torch import Tensor, nn

FEW_SAMPLES = 100


class Norm(nn.BatchNorm2d):
    """Batch norm that can take its statistics from the first `support` images alone."""

    support = 0

    def forward(self, x: Tensor) -> Tensor:
        mean, variance, seen = self.running_mean, self.running_var, self.num_batches_tracked
        assert mean is not None and variance is not None and seen is not None
        # A short run must not end with the statistics that it began with.
        momentum = max(0.1, 1 / int(seen.add_(1))) if self.training else 0.0
        if not self.support:
            return nn.functional.batch_norm(
                x, mean, variance, self.weight, self.bias, self.training, momentum
            )
        samples = self.support * x[0, 0].numel()
        if self.support == len(x) and samples >= FEW_SAMPLES:
            return nn.functional.batch_norm(x, None, None, self.weight, self.bias, True)
        spread, centre = torch.var_mean(
            x[: self.support].float(), (0, *range(2, x.ndim)), correction=0
        )
        if self.training:
            mean.lerp_(centre.detach(), momentum)
            variance.lerp_(spread.detach(), momentum)
        if samples < FEW_SAMPLES:  # a channel's may be near zero by chance
            spread = spread.lerp(variance.clone(), 20 / (20 + samples))
        gain, shape = self.weight * (spread + self.eps).rsqrt(), (-1, *[1] * (x.ndim - 2))
        return torch.addcmul((self.bias - centre * gain).view(shape), x, gain.view(shape))


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        total: Tensor = self.branch(x) + self.shortcut(x)
        return total


def conv(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        Norm(outputs),
    )


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def basic_block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    shortcut = conv(inputs, outputs, 1, stride) if stride > 1 else None
    branch = conv(inputs, outputs, stride=stride), relu(), conv(outputs, outputs)
    return nn.Sequential(Residual(*branch, shortcut=shortcut), relu())


def moments(maps: Tensor) -> Tensor:
    """Maps (n, channels, side, side) give (n, 3, channels): how much, how far right and down."""
    side = maps.shape[-1]
    ramp = torch.linspace(-1, 1, side, device=maps.device)
    weights = torch.stack(
        [torch.ones_like(ramp).repeat(side), ramp.repeat(side), ramp.repeat_interleave(side)]
    )
    with torch.autocast(maps.device.type, enabled=False):
        return (weights / side**2) @ maps.flatten(2).mT.float()
