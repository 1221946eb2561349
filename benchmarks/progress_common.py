"""What the cloth and rooms benchmarks share: the paper's table of methods and starts."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from common import linked, parser, scratch

from sightlore import Reporter, progress
from sightlore.common import defaults

STARTS = ("scratch", "tangram", "tangram-disorder", "tangram-fragment")


def options(description: str | None):
    arguments = parser(description)
    arguments.add_argument("--seeds", type=int, default=5)
    arguments.add_argument("--methods", nargs="+", default=defaults.PROGRESS_METHODS)
    arguments.add_argument("--starts", nargs="+", default=STARTS)
    arguments.add_argument("--demos", type=int, help="fit on only so many, other ones each seed")
    return arguments.parse_args()


def fitted(demos: Path, **settings) -> progress.ProgressModel:
    return progress.fit(demos, out=scratch(), reporter=Reporter(quiet=True), **settings)


def row(name: str, runs) -> str:
    """Mean and standard deviation over `runs`, for each of their figures."""
    runs = np.array(runs, float)
    spreads = [f" ± {s:.2f}" * (len(runs) > 1) for s in runs.std(axis=0)]
    cells = (f"{m:.2f}{s}" for m, s in zip(runs.mean(axis=0), spreads, strict=True))
    return f"| {name} | {' | '.join(cells)} |"


def some(demos: Path, count: int | None, seed: int) -> Path:
    if not count:
        return demos
    return linked(np.random.default_rng(seed).choice(sorted(demos.iterdir()), count, replace=False))


def comparison(demos: Path, chosen, judge: Callable) -> Iterator[str]:
    for method in chosen.methods:
        for start in chosen.starts:
            runs = [
                judge(
                    fitted(some(demos, chosen.demos, seed), method=method, start=start, seed=seed)
                )
                for seed in range(chosen.seeds)
            ]
            yield row(f"{method}, {start}", runs)
