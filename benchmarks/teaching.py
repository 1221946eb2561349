"""Teaching by three examples, telling senses apart, and how complete an exported dataset is."""

import json
import os
import random
import sys
from pathlib import Path

import numpy as np
from accuracy import NONSENSE, QUIET, renamed
from common import parser, read_rows, scratch

import sightlore
from sightlore.common.boxes import area, iou
from sightlore.concepts import storage
from sightlore.concepts.datasets.ground_truth import GroundTruth
from sightlore.concepts.datasets.reading import read_ground_truth

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from stand_in import StandIn

HOMONYMS = {"jaguar": ("cat", "car"), "crane": ("bird", "train"), "zorb": ("horse", "sofa")}


def main() -> None:
    photos = parser(__doc__).parse_args().data / "photos"
    truth = read_ground_truth(photos / "tagged-boxes.json")
    classes = sorted({box.label for boxes in truth.values() for box in boxes})
    senses(photos / "tagged")
    exported(photos / "tagged", truth, classes)
    for boxed in (True, False):
        examples = [
            sightlore.Example(photo, box if boxed else None, word)
            for name, word in zip(classes, NONSENSE, strict=True)
            for photo, box in three_examples(truth, name)
        ]
        model = sightlore.learn(NONSENSE, examples=examples, out=scratch(), reporter=QUIET)
        score = renamed(model, classes).evaluate(photos / "voc-test").mean_average_precision
        print(f"three examples a class, {'with' if boxed else 'without'} boxes: mAP {score:.1f}")


def three_examples(truth: GroundTruth, name: str) -> list:
    """Photos with one instance that fills a tenth or more, as someone teaching would choose."""
    suitable = []
    for photo, boxes in truth.items():
        own = [box.xyxy for box in boxes if box.label == name]
        if len(own) == 1 and area(np.array(own[0])) > 0.1 * 500 * 375:
            suitable.append((photo, own[0]))
    return random.Random(0).sample(suitable, min(3, len(suitable)))


def senses(tagged: Path) -> None:
    tags = {photo: text.split(", ") for photo, text in read_rows(tagged)}
    for word, meanings in [*HOMONYMS.items(), ("dog", ("dog",)), ("chair", ("chair",))]:

        def rename(text: str, word: str = word, meanings: tuple = meanings) -> str:
            return ", ".join(word if tag in meanings else tag for tag in text.split(", "))

        with StandIn(tagged, rename=rename) as server:
            os.environ.update(server.settings, SIGHTLORE_CONTACT="benchmark@example.org")
            model = sightlore.learn(word, out=scratch(), reporter=QUIET)
        config = storage.read_config(model.path)
        files = {photo.name: Path(photo.url).name for photo in config.photos}
        found = [
            {m: sum(m in tags[files[name]] for name in sense.photos) for m in meanings}
            for sense in model.concepts[0].senses
        ]
        print(f"{word} for {' and '.join(meanings)}: {found or 'one sense'}", flush=True)


def exported(tagged: Path, truth: GroundTruth, classes: list[str]) -> None:
    model = sightlore.learn(classes, source=tagged, out=scratch(), reporter=QUIET)
    out = sightlore.export(model.path, "coco", scratch(), val_share=0, reporter=QUIET)
    lines = (out / "credits.csv").read_text("utf-8-sig").splitlines()[1:]
    originals = {line.split(",")[0]: line.split(",")[2] for line in lines}
    ours = read_ground_truth(out / "annotations/instances_train.json")
    true_by_name = {photo.name: boxes for photo, boxes in truth.items()}

    def matched(box, others) -> bool:
        same = np.reshape([other.xyxy for other in others if other.label == box.label], (-1, 4))
        return bool(iou(np.array([box.xyxy]), same).max(initial=0) >= 0.5)

    pairs = [(boxes, true_by_name[originals[photo.name]]) for photo, boxes in ours.items()]
    right = [matched(box, true) for boxes, true in pairs for box in boxes]
    boxed = [matched(box, boxes) for boxes, true in pairs for box in true if not box.difficult]
    shares = {"boxes right": np.mean(right), "true objects boxed": np.mean(boxed)}
    print(f"export: {len(pairs)} photos, {json.dumps({k: round(v, 3) for k, v in shares.items()})}")


if __name__ == "__main__":
    main()
