import pytest
import torch

from sightlore.shapes.training.ordering import completeness_contrast


def test_the_loss_is_least_at_even_steps():
    even = torch.arange(1, 5) / 5
    assert completeness_contrast(even, [4]) == pytest.approx(1 / 5)
    assert completeness_contrast(torch.cat([even, even.flip(0)]), [4, 4]) == pytest.approx(0.8)
