"""The paper's model of how complete a tangram is, with its losses and metrics."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sightlore.common.arrays import Floats
from sightlore.nn.devices import as_batch, autocast_forward, infer
from sightlore.shapes.networks.network import Network
from sightlore.shapes.tangram.solution import Solution, render
from sightlore.shapes.training.augmentation import Warp
from sightlore.shapes.training.ordering import completeness_contrast, kendall_tau, sequence_numbers

CCL_SHARE = 0.8
TRACES_A_STEP = 16
WARP = Warp(degrees=10, zoom=0.12, shift=0.08, mirror=True, quarter_turns=True)
# A name is for the figure the right way up.
NAMED_WARP = Warp(degrees=10, zoom=0.15, stretch=0.05, shift=0.1, mirror=True)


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
        rng: np.random.Generator,
    ) -> Tensor:
        """The weighted CCL of some of `solutions`, and PML of some of `named`."""
        chosen = [solutions[k] for k in rng.integers(len(solutions), size=TRACES_A_STEP)]
        traces = [solution.trace(variant, rng) for solution in chosen]
        lengths = [len(trace) for trace in traces]
        frames = WARP(
            self._drawn([t for trace in traces for t in trace]), sequence_numbers(lengths)
        )
        if not named:
            return completeness_contrast(autocast_forward(self, frames)[:, 0].sigmoid(), lengths)
        figures = [named[k] for k in rng.integers(len(named), size=2 * TRACES_A_STEP)]
        finished = NAMED_WARP(self._drawn([figure.layout for figure in figures]))
        outputs = autocast_forward(self, torch.cat([frames, finished]))
        ccl = completeness_contrast(outputs[: len(frames), 0].sigmoid(), lengths)
        wanted = outputs.new_tensor(np.array([self.word_vectors[str(f.name)] for f in figures]))
        # A mean over dimensions: their sum would drown the CCL, whatever the shares.
        pml = (outputs[len(frames) :, 1:] - wanted).square().mean()
        return torch.stack([CCL_SHARE * ccl, (1 - CCL_SHARE) * pml])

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
