"""The paper's few-shot comparison: each start under each method, on classes never trained on."""

from copy import deepcopy
from pathlib import Path

import numpy as np
from common import parser, scratch

from sightlore import Reporter, fewshot
from sightlore.media.plots import line_chart
from sightlore.nn.devices import seeded
from sightlore.nn.loop import Schedule
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.meta_learning import RATE, episode_accuracy, meta_train
from sightlore.shapes.fewshot.methods import METHODS, Probe
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.weights import start_network

QUIET, VIEW = Reporter(quiet=True), View("drawing", 28)
CURVE_POINTS = 5
STARTS = {
    "Random": "scratch",
    "Tangram": "tangram",
    "Tangram, the paper's recipe": "tangram-disorder",
    "EMNIST": None,
    "Fashion-MNIST": None,
}


def starts(shapes, steps, names):
    made = {name: STARTS[name] for name in names}
    for name in (name for name in names if not made[name]):
        examples = fewshot.read_examples(next(shapes.glob(f"{name.lower()}/*images*")))
        examples = examples.only(range(min(len(examples.labels), 20 * steps)))
        made[name] = scratch()
        fewshot.train(
            examples,
            out=made[name],
            method="classify",
            start="scratch",
            steps=steps,
            reporter=QUIET,
        )
    return made


def tuned(start, method, seen, unseen, tasks, rounds, episodes):
    with seeded(0):
        learner = METHODS[method](start_network(start, "conv4"), seen.way)
    curve = []

    def on_step(done):
        if done % (rounds // CURVE_POINTS) == 0 and done < rounds:
            curve.append(episode_accuracy(deepcopy(learner), unseen, episodes // 10).mean)

    meta_train(learner, seen, tasks, Schedule(rounds, RATE), QUIET, on_step)
    final = episode_accuracy(learner, unseen, episodes)
    return final, np.array([*curve, final.mean])


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--full", action="store_true", help="the paper's; on a GPU if present")
    arguments.add_argument("--curves", type=Path, default=Path("curves"), help="a folder for PNGs")
    arguments.add_argument("--starts", nargs="+", choices=STARTS, default=list(STARTS))
    chosen = arguments.parse_args()
    shapes = chosen.data / "shapes"
    rounds, episodes, steps = (500, 1000, 3000) if chosen.full else (60, 200, 400)
    settings = (
        [(5, 1, 16), (5, 5, 16), (20, 1, 16), (20, 5, 16)]
        if chosen.full
        else [(5, 1, 4), (20, 1, 1)]
    )
    double = fewshot.double_mnist(next(shapes.glob("mnist/*images*")))
    omniglot = [
        fewshot.read_examples(shapes / f"omniglot/images_{p}.zip")
        for p in ("background", "evaluation")
    ]
    chosen.curves.mkdir(exist_ok=True)
    weights = starts(shapes, steps, chosen.starts)
    print(f"| Data | Start | Probe | {' | '.join(METHODS)} |")
    for data, parts in (("Omniglot", omniglot), ("Double MNIST", double[::2])):
        classes = [Classes.of(part, VIEW) for part in parts]
        for way, shot, tasks in settings:
            seen, unseen = (Episodes(each, way, shot) for each in classes)
            title, curves = f"{data}, {way}-way {shot}-shot", {method: {} for method in METHODS}
            for name, start in weights.items():
                with seeded(0):
                    cells = [
                        episode_accuracy(
                            Probe(start_network(start, "conv4"), way), unseen, episodes
                        )
                    ]
                for method in METHODS:
                    final, curves[method][name] = tuned(
                        start, method, seen, unseen, tasks, rounds, episodes
                    )
                    cells.append(final)
                print(f"| {title} | {name} | {' | '.join(map(str, cells))} |", flush=True)
            for method, lines in curves.items():
                chart = line_chart(
                    lines, f"rounds / {rounds // CURVE_POINTS}", "accuracy on new classes"
                )
                (chosen.curves / f"{title}, {method}.png").write_bytes(chart)


if __name__ == "__main__":
    main()
