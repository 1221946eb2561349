"""Folding: the order of demonstrated states, and the plans, on garments never seen."""

import time
import zipfile

import numpy as np
from common import scratch, timed_command
from PIL import Image
from progress_common import comparison, options, row

from sightlore import progress
from sightlore.common.files import natural_key
from sightlore.shapes.folding.policy import demonstrated_folds
from sightlore.shapes.folding.simulator import centred, iou, successors
from sightlore.shapes.training.ordering import precision_at


def states(garment):
    files = sorted(garment.glob("*.png"), key=natural_key)
    return np.stack([np.asarray(Image.open(file).convert("L")) < 128 for file in files])


def precisions(garments, score):
    scores = [np.array([score(state) for state in garment]) for garment in garments]
    return [np.mean([precision_at(each, k) for each in scores]) for k in (1, 2, 3)]


def planning(garments, plan):
    """`plan(state, demonstrated folds left)` gives folds. Stopping early counts as disagreeing."""
    agreed, ends = [], []
    for garment, folds in zip(garments, demonstrated_folds(garments), strict=True):
        plans = [plan(garment[k], len(folds) - k) for k in range(len(folds))]
        agreed += [bool(each) and each[0] in folds[k:] for k, each in enumerate(plans)]
        end = garment[0]
        for fold in plans[0]:
            end = fold.apply(end)
        ends.append(iou(centred(end), centred(garment[-1])))
    return [np.mean(agreed), np.mean(ends)]


def choosing(choose):
    def plan(state, count):
        folds = []
        while len(folds) < count and (choices := successors(state)):
            folds.append(choose(choices))
            state = choices[folds[-1]]
        return folds

    return plan


least_area = choosing(lambda choices: min(choices, key=lambda fold: choices[fold].sum()))


def planned(model, policy):
    return lambda state, _: model.fold(state, policy=policy).folds


def main():
    chosen, folder = options(__doc__), scratch()
    zipfile.ZipFile(chosen.data / "shapes/cloth/cloth.zip").extractall(folder)
    for vest in sorted(folder.glob("fold/vest*")):
        vest.rename(folder / "fold_validation" / vest.name)
    seen, unseen = (
        [states(g) for g in sorted((folder / part).iterdir())]
        for part in ("fold", "fold_validation")
    )

    def judge(score, *plans):
        planned = [figure for plan in plans for figure in planning(unseen, plan)]
        return [np.mean(precisions(seen, score)), *precisions(unseen, score), *planned]

    print("| | Training P@1-3 | P@1 | P@2 | P@3 | Greedy fold | end IoU | Look-ahead fold | IoU |")
    print(row("Pixel count; least area", [judge(lambda state: -state.sum(), least_area)]))
    rng = np.random.default_rng(0)
    any_fold = choosing(lambda choices: list(choices)[rng.integers(len(choices))])
    print(row("Random", [judge(lambda _: rng.random(), any_fold) for _ in range(chosen.seeds)]))
    for line in comparison(
        folder / "fold",
        chosen,
        lambda m: judge(m.score, planned(m, "greedy"), planned(m, "lookahead")),
    ):
        print(line, flush=True)
    if chosen.demos:
        return
    shipped = progress.load()
    plans = (planned(shipped, policy) for policy in ("greedy", "lookahead"))
    print(row("The shipped model", [judge(shipped.score, *plans)]))

    seconds, _ = timed_command("progress", "fit", folder / "fold", "--out", folder / "model")
    model, times = progress.load(folder / "model"), []
    for garment in unseen:
        start = time.perf_counter()
        model.fold(garment[0])
        times.append(time.perf_counter() - start)
    print(f"fit: {seconds:.1f} s. The slowest plan: {max(times):.2f} s.")


if __name__ == "__main__":
    main()
