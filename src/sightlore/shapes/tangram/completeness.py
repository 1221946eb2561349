"""The model of how complete a tangram is, with the losses and metrics of pre-training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sightlore.common.arrays import Floats
from sightlore.nn.devices import as_batch, autocast_forward, infer
from sightlore.shapes.networks.network import Network
from sightlore.shapes.tangram.sketches import choose_sketches, draw_sketches
from sightlore.shapes.tangram.solution import Solution, render
from sightlore.shapes.training.augmentation import Warp
from sightlore.shapes.training.contrastive import contrastive_loss
from sightlore.shapes.training.ordering import completeness_contrast, kendall_tau, sequence_numbers

CCL_SHARE = 0.8
CONTRASTIVE_WEIGHT = 0.5
WARP = Warp(degrees=10, zoom=0.12, shift=0.08, mirror=True, quarter_turns=True)
# A name is for the figure the right way up.
NAMED_WARP = Warp(degrees=10, zoom=0.15, stretch=0.05, shift=0.1, mirror=True)


@dataclass(frozen=True)
class Recipe:
    """What one step of pre-training sees."""

    traces: int
    sketched: int  # figures, each of which gives two sketches by two hands
    rate: float
    decay: float

    def parts(self, named: bool) -> list[str]:
        return ["CCL", *["PML"] * named, *["Contrastive"] * bool(self.sketched)]


# The strong decay keeps kernels short. Long ones would barely turn in later training.
RECIPES = {"contrastive": Recipe(3, 64, 1e-2, 0.5), "paper": Recipe(16, 0, 4e-3, 0.05)}


class CompletenessModel(nn.Module):
    """Gives the logit of completeness, and then the word vector of the figure's name."""

    def __init__(self, network: Network, word_vectors: Mapping[str, Floats]) -> None:
        super().__init__()
        self.network, self.word_vectors = network, word_vectors
        vectors = np.array(list(word_vectors.values()) or [np.zeros(0)], np.float32)
        self.head = nn.Linear(network.width, 1 + vectors.shape[1])
        self.head.bias.data[1:] = torch.from_numpy(vectors.mean(axis=0))
        self.head.weight.data *= 0.1

    def forward(self, frames: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.network(frames))
        return outputs

    def losses(
        self,
        solutions: Sequence[Solution],
        named: Sequence[Solution],
        variant: str,
        recipe: Recipe,
        rng: np.random.Generator,
    ) -> Tensor:
        """The weighted parts that `Recipe.parts` names, each on a new sample."""

        def sample(pool: Sequence[Solution], count: int) -> list[Solution]:
            return [pool[k] for k in rng.integers(len(pool), size=count)]

        traces = [solution.trace(variant, rng) for solution in sample(solutions, recipe.traces)]
        lengths = [len(trace) for trace in traces]
        frames = self._drawn([tans for trace in traces for tans in trace])
        batches = {"CCL": WARP(frames, sequence_numbers(lengths))}
        if named:
            figures = sample(named, 2 * recipe.traces)
            batches["PML"] = NAMED_WARP(self._drawn([figure.layout for figure in figures]))
        if recipe.sketched:
            layouts = np.stack([each.layout for each in sample(solutions, recipe.sketched)])
            pairs = choose_sketches(layouts, rng).twice()
            batches["Contrastive"] = as_batch(draw_sketches(pairs, self.network.side, rng))
        joined = autocast_forward(self.network, torch.cat(list(batches.values())))
        features = dict(zip(batches, joined.split([*map(len, batches.values())]), strict=True))

        parts = [completeness_contrast(self.head(features["CCL"])[:, 0].sigmoid(), lengths)]
        if named:
            wanted = joined.new_tensor(np.array([self.word_vectors[str(f.name)] for f in figures]))
            # A mean over dimensions: their sum would drown the CCL, whatever the shares.
            pml = (self.head(features["PML"])[:, 1:] - wanted).square().mean()
            parts = [CCL_SHARE * parts[0], (1 - CCL_SHARE) * pml]
        if recipe.sketched:
            parts.append(CONTRASTIVE_WEIGHT * contrastive_loss(features["Contrastive"]))
        return torch.stack(parts)

    def order_tau(self, solutions: Sequence[Solution], variant: str) -> float:
        rng = np.random.default_rng(0)
        scores = (infer(self, self._drawn(s.trace(variant, rng)))[:, 0] for s in solutions)
        return float(np.mean([kendall_tau(each.numpy()) for each in scores]))

    def name_rank(self, named: Sequence[Solution]) -> float:
        """The share of other names that lie farther than the true one: 0.5 by chance.

        Directions are taken from the mean name, so a constant answer earns nothing.
        """
        names, vectors = list(self.word_vectors), np.array(list(self.word_vectors.values()))
        guesses = infer(self, self._drawn([figure.layout for figure in named]))[:, 1:].numpy()
        directions = nn.functional.normalize(torch.tensor(vectors - vectors.mean(axis=0))).numpy()
        similarity = (guesses - guesses.mean(axis=0)) @ directions.T  # (figures, names)
        true = similarity[np.arange(len(named)), [names.index(str(f.name)) for f in named]]
        return float(
            0.5 + np.sign(true[:, None] - similarity).sum(axis=1).mean() / (2 * len(names) - 2)
        )

    def _drawn(self, layouts: Sequence[Floats]) -> Tensor:
        return as_batch(np.stack([render(layout, self.network.side) for layout in layouts]))
