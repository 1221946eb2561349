"""`tangram pretrain`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightlore.common import defaults
from sightlore.common.arguments import as_list, require_between, require_one_of
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.nn.devices import seeded
from sightlore.nn.loop import Schedule, digest, train
from sightlore.nn.tensors import tensors_of
from sightlore.shapes.networks.registry import build
from sightlore.shapes.networks.weights import (
    PretrainedNetwork,
    check_weights_replaceable,
    save_weights,
)
from sightlore.shapes.tangram.completeness import RECIPES, CompletenessModel
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.glove import read_word_vectors
from sightlore.shapes.tangram.readers import read_solutions
from sightlore.shapes.tangram.solution import Solution, render
from sightlore.shapes.training.augmentation import POSES

LEFT_OUT_SHARE = 0.2
MAX_EVALUATED = 400
SAME_PUZZLE_IOU = 0.85


@dataclass(frozen=True)
class Pretraining:
    """Figures are for puzzles that training never saw, and None where there were none."""

    path: Path
    generated_tau: float | None
    given_tau: float | None
    name_rank: float | None
    """The share of other names ranked below the true one; 0.5 by chance."""


def pretrain(
    sources: PathLike | Sequence[PathLike] = (),
    *,
    out: PathLike,
    recipe: str = defaults.PRETRAINING_RECIPES[0],
    variant: str = defaults.TRACE_VARIANTS[0],
    glove: PathLike | None = None,
    generated: int = defaults.GENERATED_FIGURES,
    network: str = defaults.NETWORKS[0],
    side: int | None = None,
    steps: int = defaults.PRETRAINING_STEPS,
    seed: int = 0,
    reporter: Reporter | None = None,
) -> Pretraining:
    """Train on the solutions in `sources` and on generated ones. A stopped run resumes."""
    require_one_of("recipe", recipe, RECIPES)
    reporter, chosen = reporter or Reporter(), RECIPES[recipe]
    schedule = Schedule(steps, chosen.rate, chosen.decay, seed)
    require_one_of("variant", variant, defaults.TRACE_VARIANTS)
    require_between("generated", generated, 0 if sources else 1, 10**6)
    check_weights_replaceable(folder := Path(out))
    given = read_solutions(as_list(sources), reporter)
    word_vectors = read_word_vectors(Path(glove), _names(given)) if glove else {}
    with seeded(seed) as rng:
        model = CompletenessModel(build(network, side), word_vectors)
        numbers = reporter.track(range(generated), "Generating figures", generated)
        made = [generate_solution(rng) for _ in numbers]
        given, unseen_given = _split_by_puzzle(given, rng)
    cut = min(MAX_EVALUATED, int(LEFT_OUT_SHARE * len(made)))
    made, unseen_made = made[cut:], made[:cut]
    # However few the user's own solutions are, they make up about half of what is seen.
    mixed = made + given * max(1, len(made) // max(1, len(given)))
    named, unseen_named = (
        [s for s in each if s.name in word_vectors] for each in (given, unseen_given)
    )

    own = [part for s in given for part in (s.layout, s.order, s.name, s.snapshots)]
    key = digest(chosen, variant, generated, *own, *word_vectors.values())
    losses = train(
        model,
        lambda rng: model.losses(mixed, named, variant, chosen, rng),
        schedule,
        reporter,
        resume=key,
    )
    figures = {
        "generated_tau": model.order_tau(unseen_made, variant) if unseen_made else None,
        "given_tau": model.order_tau(unseen_given[:MAX_EVALUATED], variant)
        if unseen_given
        else None,
        "name_rank": model.name_rank(unseen_named)
        if len({s.name for s in unseen_named}) > 1
        else None,
    }
    metadata = {"recipe": recipe, "variant": variant, "steps": steps, "seed": seed, **figures}
    metadata["poses"] = POSES if chosen.sketched else 1
    weights = PretrainedNetwork(model.network, tensors_of(model.head, "head."), metadata)
    save_weights(weights, dict(zip(chosen.parts(bool(named)), losses.T, strict=True)), folder)
    return Pretraining(folder, **figures)


def _names(solutions: Sequence[Solution]) -> set[str]:
    if not (names := {solution.name for solution in solutions if solution.name}):
        raise SightloreError(
            "No figure has a name for GloVe to explain. Give named ones as SOURCE."
        )
    return names


def _split_by_puzzle(
    solutions: list[Solution], rng: np.random.Generator
) -> tuple[list[Solution], list[Solution]]:
    """To train on, and to leave out. Solutions with one silhouette stay together."""
    if not solutions:
        return [], []
    masks = np.stack([render(s.layout, 32).ravel() > 127 for s in solutions]).astype(np.float32)
    left_out, areas = np.zeros(len(solutions), bool), masks.sum(axis=1)
    for chosen in rng.permutation(len(solutions))[
        : min(MAX_EVALUATED, int(LEFT_OUT_SHARE * len(solutions)))
    ]:
        shared = masks @ masks[chosen]
        alike = shared > SAME_PUZZLE_IOU * (areas + areas[chosen] - shared)
        if (left_out | alike).mean() <= 1.5 * LEFT_OUT_SHARE:
            left_out |= alike
    return [solutions[k] for k in np.flatnonzero(~left_out)], [
        solutions[k] for k in np.flatnonzero(left_out)
    ]
