"""Actions, parts, labels, paraphrases and periods, on real photos."""

import random
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from common import parser, read_rows, retold, scratch
from variants import made_up_word

import sightlore
from sightlore.common.boxes import containment, iou
from sightlore.concepts.datasets.ground_truth import TrueBox
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import score_detections
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.words import Term, base_form

QUIET = sightlore.Reporter(quiet=True)
DOG = Term.parse("dog")
PARTS = ("head", "hand", "foot")
TRIALS = 20
PAIRS = {"leaping": ("jumping", "swimming"), "little": ("small", "large")}


def learn(names, source):
    return sightlore.learn(names, source=source, out=scratch(), reporter=QUIET)


def captions_of(folder):
    captions = defaultdict(list)
    for photo, text in read_rows(folder):
        captions[photo].append(text)
    return captions


def actions(photos):
    model = learn(sorted({text for _, text in read_rows(photos / "actions")}), photos / "actions")
    result = model.evaluate(photos / "actions-test/annotations.json")
    each = {name: round(value, 1) for name, value in result.average_precision.items()}
    print(f"Actions: mAP {result.mean_average_precision:.1f} {each}")
    truth = read_ground_truth(photos / "voc-test")
    # Beside these, people in VOC's photos may well be doing one of the actions.
    props = {"horse", "bicycle", "boat", "dog", "bottle"}
    labels = {photo: {box.label for box in boxes} for photo, boxes in truth.items()}
    for title, chosen in {
        "people and no prop": [
            p for p, own in labels.items() if "person" in own and not own & props
        ],
        "no people": [p for p, own in labels.items() if "person" not in own],
    }.items():
        found = [each.detections for each in model.detect_each(chosen)]
        alarms = Counter(d.concept for each in found for d in each)
        print(f"  With {title}: alarms in {sum(map(bool, found))} of {len(chosen)} photos {alarms}")


def parts(photos):
    """Only parts within people whose parts are boxed count: the others' are simply unmarked."""
    model, truth, found = learn("person", photos / "tagged"), {}, {}
    for file in sorted((photos / "voc-test/Annotations").glob("*.xml")):
        people = [
            o for o in ElementTree.parse(file).findall("object") if o.find("part") is not None
        ]
        if not people:
            continue
        photo = photos / f"voc-test/JPEGImages/{file.stem}.jpg"
        truth[photo] = [
            TrueBox(p.findtext("name"), box_of(p), False) for o in people for p in o.findall("part")
        ]
        detections = [d for d in model.detect(photo, min_score=0) if d.score >= 0.2]
        wholes = np.array(list(map(box_of, people)))
        found[photo] = [
            sightlore.Detection(part.name.split()[-1], "", part.score, part.box)
            for d in detections
            if iou(np.array([d.box]), wholes).max() >= 0.5
            for part in d.parts
        ]
    result = score_detections(found, truth, {part: {part} for part in PARTS})
    each = {name: round(value, 1) for name, value in result.average_precision.items()}
    print(f"Part AP in {len(truth)} photos: {each}")

    everything, seconds, count = read_ground_truth(photos / "voc-test"), 0, 0
    model = learn(["person", "horse", "dog", "car", "bicycle", "motorcycle"], photos / "tagged")
    for each in model.detect_each(list(everything)):
        true = everything[Path(each.file)]
        for d in each.detections:
            count += 1
            own = [b.xyxy for b in true if b.label == d.concept.replace("motorcycle", "motorbike")]
            box, own = np.array([d.box]), np.reshape(own, (-1, 4))
            seconds += bool(
                len(own) and iou(box, own).max() < 0.3 and containment(box, own).max() > 0.8
            )
    print(f"  Of {count} boxes of six concepts, {seconds} are a piece of a true object")


def box_of(element):
    x0, y0, x1, y1 = (
        float(element.findtext(f"bndbox/{s}")) for s in ("xmin", "ymin", "xmax", "ymax")
    )
    return x0 - 1, y0 - 1, x1, y1


def labels(photos):
    folder = photos / "captioned"
    captions = captions_of(folder)
    held = sorted(captions)[::4]
    source = retold(
        folder, [(p, t) for p in sorted(captions.keys() - set(held)) for t in captions[p]]
    )
    for photo in held:
        (source / photo).unlink()
    model, right, chance = learn("dog", source), defaultdict(list), defaultdict(list)

    def keys(texts):
        return {phrase.key for phrase in mine_phrases(DOG, {0: texts})}

    said = {photo: keys(captions[photo]) for photo in held if DOG.occurs_in_any(captions[photo])}
    meant = {variant.name: keys(variant.phrases) for variant in model.concepts[0].variants}
    for photo, own in said.items():
        for name, kind in {
            (label.name, label.kind) for d in model.detect(folder / photo) for label in d.labels
        }:
            for group in (kind, "all"):
                right[group].append(bool(meant[name] & own))
                chance[group].append(np.mean([bool(meant[name] & each) for each in said.values()]))
    for kind, outcomes in sorted(right.items()):
        print(
            f"Labels, {kind}: {np.mean(outcomes):.0%} of {len(outcomes)} are in the captions; "
            f"by chance {np.mean(chance[kind]):.0%}"
        )


def paraphrases(photos):
    folder, mutual = photos / "captioned", []
    rows = read_rows(folder)
    model = learn("dog", folder)
    for word, others in PAIRS.items():
        print(
            f"{word} dog:",
            {other: model.similar(f"{word} dog", f"{other} dog") for other in others},
        )
    counts = {
        p.key: len(p.photos)
        for p in mine_phrases(DOG, dict(enumerate(captions_of(folder).values())))
    }
    names = [variant.name for variant in model.concepts[0].variants[1:]]
    names = [name for name in names if " " not in key_of(name).lemma]
    names.sort(key=lambda name: -counts[key_of(name)])
    for trial, phrase in enumerate(names[:TRIALS]):
        rng = random.Random(trial)
        new = made_up_word(rng)
        half = {photo for photo in sorted({photo for photo, _ in rows}) if rng.random() < 0.5}
        changed = [(p, renamed(text, phrase, new) if p in half else text) for p, text in rows]
        other = learn("dog", retold(folder, changed))
        pair = phrase, f"{new} dog"
        nearest = [other.nearest(name, 1)[0].phrase for name in pair]
        mutual.append(
            all(other.similar(a, b) == 1 for a, b in zip(nearest, pair[::-1], strict=True))
        )
        print(f"  {pair}, {counts[key_of(phrase)]} photos: nearest {nearest}", flush=True)
    print(f"Each other's nearest in {sum(mutual)} of {len(mutual)} trials")


def key_of(phrase):
    return mine_phrases(DOG, {0: [phrase]})[0].key


def renamed(text, phrase, new):
    """Every form of the phrase's own word goes, and the new one stands before a dog."""
    key = key_of(phrase)
    if key not in {each.key for each in mine_phrases(DOG, {0: [text]})}:
        return text

    def is_own(word):
        return key.lemma in (word, *(base_form(word, part) for part in ("VERB", "NOUN", "ADJ")))

    return (
        re.sub(r"\w+", lambda word: "" if is_own(word[0].lower()) else word[0], text)
        + f". A {new} dog."
    )


def periods(photos):
    """The dates are made up: each vehicle of VOC stands for one decade of a "vehicle"."""
    decades = {"bicycle": 1900, "train": 1920, "bus": 1950, "car": 1980}
    rng, source = random.Random(0), retold(photos / "tagged", [])
    lines = ["file_name,text,year"]
    for photo, text in read_rows(photos / "tagged"):
        own = [decade for name, decade in decades.items() if name in text.split(", ")]
        year = rng.choice(own) + rng.randrange(10) if own else rng.randrange(1900, 1990)
        lines.append(f"{photo},{'vehicle' if own else 'other'},{year}")
    (source / "metadata.csv").write_text("\n".join(lines))
    model, truth, right = learn("vehicle", source), read_ground_truth(photos / "voc-test"), []
    for each in model.detect_each(list(truth)):
        true = [box for box in truth[Path(each.file)] if box.label in decades]
        for d in each.detections if true else ():
            overlaps = iou(np.array([d.box]), np.array([box.xyxy for box in true]))[0]
            if overlaps.max() >= 0.5:
                right.append(d.period == f"{decades[true[overlaps.argmax()].label]}s")
    learned = sightlore.timeline("vehicle", model=model.path).periods
    print(f"Periods {learned}: {np.mean(right):.0%} of {len(right)} found vehicles get theirs")


def main():
    checks = {each.__name__: each for each in (actions, parts, labels, paraphrases, periods)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    chosen = arguments.parse_args()
    for name in chosen.only:
        checks[name](chosen.data / "photos")


if __name__ == "__main__":
    main()
