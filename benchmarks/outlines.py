"""ResNet-18 and EfficientNet-b0 on outlines, from scratch and pre-trained on tangrams."""

from pathlib import Path

import numpy as np
from common import parser, scratch, unzipped
from sklearn.model_selection import StratifiedKFold

from sightlore import Reporter, fewshot, tangram
from sightlore.shapes.fewshot.meta_learning import Accuracy

QUIET = Reporter(quiet=True)


def accuracy(examples, folds, **settings):
    """Over the test images of the first `folds` of five. The last step's weights are scored."""
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(
        examples.labels, examples.labels
    )
    right = []
    for _, (seen, unseen) in zip(range(folds), splits, strict=False):
        model = fewshot.fit(examples.only(seen), reporter=QUIET, **settings)
        right += [model.predict(examples.images[k]).label == examples.labels[k] for k in unseen]
    return Accuracy.of(np.array(right))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--full", action="store_true", help="224 px; on a GPU if present")
    arguments.add_argument("--flowers102", type=Path, help="its segmim folder")
    arguments.add_argument(
        "--networks", nargs="*", default=["glyph", "resnet18", "efficientnet-b0"]
    )
    arguments.add_argument("--no-scratch", action="store_true", help="only the pre-trained rows")
    chosen = arguments.parse_args()
    shapes = chosen.data / "shapes"
    side, steps, pretraining, folds = (224, 3000, 1500, 5) if chosen.full else (64, 100, 100, 1)
    petals = {"view": "outline", "any_way_up": True}
    sets = {
        "Flowers-17": (
            fewshot.read_examples(unzipped(shapes / "flowers17/trimaps.zip")),
            5,
            petals,
        ),
        "Icons-50": (
            fewshot.icons50(unzipped(shapes / "icons50/Icons-50-64px.zip")),
            folds,
            {"view": "edges"},
        ),
    }
    if chosen.flowers102:
        sets["Flowers-102"] = (fewshot.read_examples(chosen.flowers102), folds, petals)

    def print_row(name, **settings):
        cells = [
            accuracy(examples, count, steps=steps, **own, **settings)
            for examples, count, own in sets.values()
        ]
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)

    print(f"| | {' | '.join(sets)} |")
    for network in chosen.networks:
        if network == "glyph":
            print_row("The shipped network, tuned")
            continue
        settings = {"network": network, "side": side}
        if not chosen.no_scratch:
            print_row(f"{network}, scratch", **settings)
        start = tangram.pretrain(
            out=scratch(), steps=pretraining, generated=1000, reporter=QUIET, **settings
        )
        print_row(f"{network}, tangram", start=start.path, **settings)


if __name__ == "__main__":
    main()
