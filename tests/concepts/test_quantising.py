from copy import deepcopy

import numpy as np
import pytest
import torch

from sightlore.concepts.distilling.quantising import LEVELS, round_weights, with_quick_stem
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.devices import seeded


@pytest.fixture
def network():
    with seeded(0):
        return DenseNetwork(2).eval().requires_grad_(False)


IMAGES = torch.tensor(np.random.default_rng(0).integers(0, 256, (2, 48, 64, 3), np.uint8))


def test_the_quick_stem_gives_the_same_features_up_to_the_edges(network):
    quick = with_quick_stem(network)
    wanted, found = (each.frozen(each.entry(IMAGES)) for each in (network, quick))
    assert torch.allclose(wanted, found, atol=1e-4) and wanted.max() > 0.1


def test_rounding_leaves_each_channels_mean_as_it_was(network):
    rounded = deepcopy(network)
    round_weights(rounded, IMAGES)
    before, after = (each.frozen[0][0] for each in (network, rounded))
    weight = after[0].weight
    levels = LEVELS * weight / weight.abs().amax(dim=(1, 2, 3), keepdim=True)
    assert torch.allclose(levels, levels.round(), atol=1e-3)
    means = [block(network.entry(IMAGES)).mean(dim=(0, 2, 3)) for block in (before, after)]
    assert torch.allclose(*means, atol=1e-5)
