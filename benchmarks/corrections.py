"""What one true box does to a concept that was learned from captions."""

import random

from accuracy import QUIET
from common import parser, scratch

import sightlore
from sightlore.concepts.datasets.reading import read_ground_truth

TRIALS = 20


def main() -> None:
    photos = parser(__doc__).parse_args().data / "photos"
    truth = read_ground_truth(photos / "tagged-boxes.json")
    dogs = [
        sightlore.Example(photo, box.xyxy)
        for photo, boxes in truth.items()
        for box in boxes
        if box.label == "dog" and not box.difficult
    ]
    model = sightlore.learn("dog", source=photos / "captioned", out=scratch(), reporter=QUIET)
    before, changes = model.evaluate(photos / "voc-test").mean_average_precision, []
    for example in random.Random(0).sample(dogs, TRIALS):
        revised = sightlore.revise(model.path, examples=[example], out=scratch(), reporter=QUIET)
        changes.append(revised.evaluate(photos / "voc-test").mean_average_precision - before)
        print(f"{example.image.name}: {changes[-1]:+.1f}", flush=True)
    print(f"dog: AP {before:.1f}; one box changes it by {min(changes):+.1f} to {max(changes):+.1f}")


if __name__ == "__main__":
    main()
