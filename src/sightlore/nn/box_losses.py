"""What detectors are trained by."""

import torch
from torch import Tensor
from torch.nn import functional

FOCUS = 1.5


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU, of boxes that broadcast together."""
    low, high = torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])
    shared = (high - low).clamp(min=0).prod(-1)
    either = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared + 1e-9
    hull = (torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])).prod(
        -1
    ) + 1e-9
    return shared / either, shared / either - (hull - either) / hull


def quality(ious: Tensor) -> Tensor:
    """The score that a box should have, so that better boxes rank higher."""
    return 0.3 + 0.7 * ious.detach()


def quality_focal_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Li et al. 2020. It is not yet summed."""
    surprise = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return surprise * (logits.sigmoid() - targets).abs().pow(FOCUS)
