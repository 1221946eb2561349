"""OWL-ViT's two heads, made trainable. They start from what the word and the text know."""

import torch
from torch import Tensor, nn

BIAS_GAIN = 10.0  # a bias has far to go, at the rate that suits the weights


class TokenHead(nn.Module):
    start: Tensor
    start_bias: Tensor

    def __init__(self, concepts: int, hidden: int, features: int) -> None:
        super().__init__()
        self.register_buffer("start", torch.zeros(features, concepts))
        self.register_buffer("start_bias", torch.zeros(concepts))
        self.query = nn.Parameter(torch.zeros(features, concepts))
        self.bias = nn.Parameter(torch.zeros(concepts))
        # On the tower's own output: a term for each concept, and one that all of them share.
        self.linear = nn.Parameter(torch.zeros(hidden, concepts + 1))
        self.box = nn.Sequential(
            nn.Linear(hidden, hidden).requires_grad_(False),
            nn.GELU(),
            nn.Linear(hidden, hidden),
            nn.GELU(),
            nn.Linear(hidden, 4),
        )

    def logits(self, hidden: Tensor, features: Tensor) -> Tensor:
        terms = hidden.float() @ self.linear
        bias = self.start_bias + BIAS_GAIN * self.bias
        return features.float() @ (self.start + self.query) + terms[:, :-1] + terms[:, -1:] + bias

    def boxes(self, hidden: Tensor, priors: Tensor, extent: Tensor) -> Tensor:
        """xyxy, as fractions of the image."""
        inner = self.box[:4](hidden.float()).float()
        with torch.autocast(hidden.device.type, enabled=False):  # bfloat16 is too coarse for a box
            centres, sizes = (self.box[4](inner) + priors).sigmoid().chunk(2, dim=1)
        return torch.cat([(centres - sizes / 2) / extent, (centres + sizes / 2) / extent], dim=1)

    def forward(
        self, hidden: Tensor, features: Tensor, priors: Tensor, extent: Tensor
    ) -> tuple[Tensor, Tensor]:
        with torch.autocast(hidden.device.type, enabled=False):
            scores = self.logits(hidden, features).sigmoid()
        return self.boxes(hidden, priors, extent), scores
