"""Learn VOC's 20 classes from tags, under several kinds of text, and score on other photos."""

import json
import random
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import Rows, parser, read_rows, retold, scratch

import sightlore
from sightlore.common.boxes import iou
from sightlore.concepts import storage
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import match_labels
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.training.text_query import zero_shot_classifier

NONSENSE = """vask jorbin telk mugwex skiffet drobe ulnish fendle gromp pazzit wolk nurble
hask zemmy crint loffet bixo quarn sribe yabbit""".split()
QUIET = sightlore.Reporter(quiet=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--encoder", default="owlvit")
    arguments.add_argument("--fast", action="store_true")
    options = arguments.parse_args()
    settings = {"encoder": options.encoder, "fast": options.fast, "reporter": QUIET}
    tagged, truth = options.data / "photos/tagged", options.data / "photos/voc-test"
    tags = {photo: text.split(", ") for photo, text in read_rows(tagged)}
    classes = sorted({tag for photo_tags in tags.values() for tag in photo_tags})

    def learn(names: list[str], text: dict[str, list[str]]) -> sightlore.Model:
        rows: Rows = [(photo, ", ".join(words)) for photo, words in text.items()]
        return sightlore.learn(names, source=retold(tagged, rows), out=scratch(), **settings)

    model = learn(classes, tags)
    report("tags", model, truth)
    if options.fast or options.encoder != "owlvit":
        report_calibration(model, truth)
        return
    settings["max_variants"] = 0  # they take longest, and do not change a box or its score
    encoder = open_encoder("owlvit", QUIET)
    words = [zero_shot_classifier(encoder.queries([c])[0], encoder.scales.text) for c in classes]
    report(
        "the word alone", with_classifiers(model, [Linear.stack([word]) for word in words]), truth
    )
    report("30% of tags moved", learn(classes, moved(tags, 0.3)), truth)
    report("no text", learn(classes, {photo: [] for photo in tags}), truth)
    alias = dict(zip(classes, NONSENSE, strict=True))
    aliased = {photo: [alias[tag] for tag in words] for photo, words in tags.items()}
    report("nonsense words", renamed(learn(NONSENSE, aliased), classes), truth)
    # VOC's classes are everyday things, so this row is the one that speaks for a truly new thing.
    with patch(
        "sightlore.concepts.training.grounding.with_hard_negatives", lambda trial, *_: trial
    ):
        report("nonsense words, no vocabulary", renamed(learn(NONSENSE, aliased), classes), truth)
    report_calibration(model, truth)


def moved(tags: dict[str, list[str]], share: float) -> dict[str, list[str]]:
    rng = random.Random(0)
    noisy = {photo: list(words) for photo, words in tags.items()}
    pairs = [(photo, tag) for photo, words in tags.items() for tag in words]
    for photo, tag in rng.sample(pairs, round(share * len(pairs))):
        noisy[photo].remove(tag)
        noisy[rng.choice([p for p in tags if tag not in tags[p] + noisy[p]])].append(tag)
    return noisy


def detectors(model: sightlore.Model) -> list:
    return storage.read(model.path).detectors


def altered(model: sightlore.Model, **changes: list) -> sightlore.Model:
    storage.save(replace(storage.read(model.path), **changes), {}, "", folder := scratch(), QUIET)
    return sightlore.load(folder)


def with_classifiers(model: sightlore.Model, classifiers: list) -> sightlore.Model:
    changed = [
        replace(d, classifiers=f) for d, f in zip(detectors(model), classifiers, strict=True)
    ]
    return altered(model, detectors=changed)


def renamed(model: sightlore.Model, names: list[str]) -> sightlore.Model:
    concepts = [replace(c, name=name) for c, name in zip(model.concepts, names, strict=True)]
    return altered(model, concepts=concepts)


def report(label: str, model: sightlore.Model, truth: Path) -> None:
    result = model.evaluate(truth)
    each = {name: round(value, 1) for name, value in result.average_precision.items()}
    print(f"{label}: mAP {result.mean_average_precision:.1f}, lowest {min(each.values())}")
    print(f"  {json.dumps(each)}", flush=True)


def report_calibration(model: sightlore.Model, truth_path: Path) -> None:
    truth = read_ground_truth(truth_path)
    labels = match_labels((concept.name for concept in model.concepts), truth)
    scores, right = [], []
    for photo in model.detect_each(list(truth), min_score=0.1):
        free = list(truth[Path(photo.file)])
        for detection in photo.detections:
            own = [box for box in free if box.label in labels[detection.concept]]
            overlaps = iou(np.array([detection.box]), np.reshape([b.xyxy for b in own], (-1, 4)))[0]
            match = own[overlaps.argmax()] if overlaps.max(initial=0) >= 0.5 else None
            if not (match and match.difficult):
                scores.append(detection.score)
                right.append(match is not None)
                free = [box for box in free if box is not match]
    scores, right = np.array(scores), np.array(right)
    wanted = sum(not box.difficult for boxes in truth.values() for box in boxes)
    kept = right[scores >= 0.5]
    print(
        f"at the default threshold: precision {kept.mean():.2f}, recall {kept.sum() / wanted:.2f}"
    )
    for low in (0.1, 0.3, 0.5, 0.7, 0.9):
        inside = (scores >= low) & (scores < low + 0.2)
        print(f"  mean score {scores[inside].mean():.2f}: {right[inside].mean():.2f} right")


if __name__ == "__main__":
    main()
