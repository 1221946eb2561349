"""Training an encoder to tell given classes apart, by cosine to a learned vector for each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sightlore.common.arrays import Floats, Ints
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import as_batch, autocast_forward, device, seeded
from sightlore.nn.loop import Schedule, digest, train
from sightlore.shapes.networks.network import Network
from sightlore.shapes.training.augmentation import POSES, Warp, dihedral

HANDWRITING = Warp(degrees=17, zoom=0.1, stretch=0.17, shear=0.22, shift=0.07, wobble=0.08)
MARGIN = 0.15
RADIUS = 1.5  # of the classes' vectors; a larger one turns more slowly


@dataclass(frozen=True)
class TrainingSet:
    images: np.ndarray  # bytes (n, side, side)
    labels: Ints
    warp: Warp
    batch: int
    poses: bool = False  # whether each turn and mirror image of a class is a class of its own
    probabilities: Floats | None = None  # of drawing each image


class Classifier(nn.Module):
    def __init__(self, network: Network, classes: int) -> None:
        super().__init__()
        self.network = network
        self.vectors = nn.Parameter(torch.randn(classes, network.width))

    def forward(self, images: Tensor) -> Tensor:
        # Put back on their sphere, which costs far less than a gradient through their lengths.
        vectors = self.vectors.data
        vectors.mul_(RADIUS / vectors.norm(dim=1, keepdim=True))
        return functional.linear(functional.normalize(self.network(images)) / RADIUS, self.vectors)


def train_classifier(
    network: Network, data: TrainingSet, schedule: Schedule, reporter: Reporter
) -> Floats:
    classes = (int(data.labels.max()) + 1) * (POSES if data.poses else 1)
    with seeded(schedule.seed):
        classifier = Classifier(network, classes)
    scale = 6 + 2 * np.log(classes)  # more classes need a sharper softmax

    def loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(data.labels), data.batch, p=data.probabilities)
        images, labels = (as_batch(data.images[chosen]), torch.as_tensor(data.labels[chosen]))
        if data.poses:
            images = torch.cat([dihedral(part, k) for k, part in enumerate(images.chunk(POSES))])
            labels = POSES * labels + torch.arange(data.batch) // (data.batch // POSES)
        labels = labels.to(device())
        cosines = autocast_forward(classifier, data.warp(images))
        cosines = cosines.scatter_add(
            1, labels[:, None], cosines.new_full((len(labels), 1), -MARGIN)
        )
        return functional.cross_entropy(scale * cosines, labels)

    key = digest(data.images, data.labels, data.warp, data.batch, data.poses)
    return train(classifier, loss, schedule, reporter, resume=key)
