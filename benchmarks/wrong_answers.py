"""Ways to be confidently wrong: look-alikes, absent things, fine distinctions and idle people."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from accuracy import QUIET
from common import linked, parser, read_rows, scratch

import sightlore
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import match_labels, score_detections
from sightlore.concepts.training.ranking import area_under_curve

ANIMALS = {"dog", "cat", "cow", "sheep", "horse", "bird"}
PROPS = {"horse", "bicycle", "boat", "dog", "bottle"}


def learn(names: list[str], source: Path) -> sightlore.Model:
    return sightlore.learn(names, source=source, out=scratch(), reporter=QUIET)


def captions_of(photos: Path) -> dict[Path, list[str]]:
    captions = defaultdict(list)
    for name, text in read_rows(photos / "captioned"):
        captions[photos / "captioned" / name].append(text.lower())
    return captions


def having(captions: dict[Path, list[str]], pattern: str, times: int = 1) -> list[Path]:
    return [
        p for p, own in captions.items() if sum(bool(re.search(pattern, t)) for t in own) >= times
    ]


def in_folders(**groups: list[Path]) -> Path:
    root = scratch()
    for name, photos in groups.items():
        linked(photos).rename(root / name)
    return root


def best_scores(model: sightlore.Model, photos: list[Path], concept: str) -> np.ndarray:
    found = model.detect_each(photos, min_score=0)
    return np.array(
        [max(d.score for d in each.detections if d.concept == concept) for each in found]
    )


def separation(model: sightlore.Model, concept: str, own: list[Path], others: list[Path]) -> str:
    scores, marks = (
        best_scores(model, own + others, concept),
        np.arange(len(own + others)) < len(own),
    )
    return (
        f"fires in {(scores[marks] >= 0.5).sum()} of {len(own)} photos of it and "
        f"{(scores[~marks] >= 0.5).sum()} of {len(others)} others; "
        f"AUC {area_under_curve(scores, marks):.2f}"
    )


def look_alikes(photos: Path, truth: dict) -> None:
    model = learn(["dog"], photos / "captioned")
    truth = {p: boxes for p, boxes in truth.items() if ANIMALS & {box.label for box in boxes}}
    found = {Path(each.file): each.detections for each in model.detect_each(list(truth))}
    dog = score_detections(found, truth, match_labels(["dog"], truth)).concepts["dog"]
    print(
        f"dog among {len(truth)} photos of animals: "
        f"precision {dog.precision:.0f}, recall {dog.recall:.0f}"
    )


def absent(photos: Path, _: dict) -> None:
    dogs = linked(having(captions_of(photos), r"\bdogs?\b", 4)[:240])
    for name in (
        "wolf",
        "robot dog",
        "dog in space",
        "green dog",
        "fox",
        "canine",
        "black dog",
        "dog in snow",
    ):
        try:
            print(f"{name}: learned from {learn([name], dogs).concepts[0].photos} photos")
        except sightlore.SightloreError as error:
            print(f"{name}: {error}")


def kinds(photos: Path, _: dict) -> None:
    captions = captions_of(photos)
    dogless = sorted(captions.keys() - set(having(captions, "dog|pupp|poodle|hound")))[:200]
    for name, pattern in (
        ("german shepherd", "german shep"),
        ("poodle", "poodle"),
        ("greyhound", "greyhound"),
    ):
        own = having(captions, pattern)
        others = [photo for photo in having(captions, r"\bdogs?\b", 4) if photo not in own]
        taught = min(15, len(own) * 2 // 3)
        model = learn([name], in_folders(**{name: own[:taught], "other": others[:35]}))
        print(
            f"{name}, from {taught} beside 35:",
            separation(model, name, own[taught:], others[35:235]),
            f"- fires in {(best_scores(model, dogless, name) >= 0.5).sum()} of 200 with no dog",
        )


def helmets(photos: Path, _: dict) -> None:
    captions, names = captions_of(photos), ["person with helmet", "person without helmet"]
    worn, riding = (
        having(captions, "helmet"),
        having(captions, "helmet|bik|cycl|race|skat|climb|ski|board|ball"),
    )
    bare = [
        photo for photo in having(captions, r"\b(man|woman|boy|girl)\b", 4) if photo not in riding
    ]
    sources = {
        "no text": linked(worn[:20] + bare[:20]),
        "subfolders": in_folders(helmet=worn[:20], no_helmet=bare[:20]),
    }
    for label, source in sources.items():
        model, groups = learn(names, source), [worn[20:], bare[20:220]]
        for name, pair in zip(names, (groups, groups[::-1]), strict=True):
            print(f"{name}, {label}:", separation(model, name, *pair))


def idle(photos: Path, truth: dict) -> None:
    model = learn(sorted({text for _, text in read_rows(photos / "actions")}), photos / "actions")
    labels = {photo: {box.label for box in boxes} for photo, boxes in truth.items()}
    people = [photo for photo, own in labels.items() if "person" in own and not own & PROPS]
    alarms = sum(bool(each.detections) for each in model.detect_each(people))
    result = model.evaluate(photos / "actions-test/annotations.json")
    recall = np.mean([each.recall for each in result.concepts.values()])
    print(
        f"actions: alarms in {alarms} of {len(people)} photos of idle people; "
        f"mAP {result.mean_average_precision:.1f}, recall {recall:.0f}"
    )


def main() -> None:
    checks = {check.__name__: check for check in (look_alikes, absent, kinds, helmets, idle)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    options = arguments.parse_args()
    truth = read_ground_truth(options.data / "photos/voc-test")
    for name in options.only:
        checks[name](options.data.resolve() / "photos", truth)


if __name__ == "__main__":
    main()
