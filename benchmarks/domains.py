"""Six domains far from VOC, learned from a few boxes, from tags or from words, beside the peer."""

import json
import random
import shutil
import time
from pathlib import Path
from statistics import fmean
from subprocess import CalledProcessError

import numpy as np
from common import linked, parser, scratch, timed_command

import sightlore
from sightlore.common.boxes import nms
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.datasets.scoring import match_labels, score_detections

DOMAINS = ("blood-cells", "thermal-drone", "pcb-defects", "aquarium", "apples", "playing-cards")
QUIET = sightlore.Reporter(quiet=True)
REVIEWED, ROUNDS, TRIALS = 30, 3, 4
PEER_PHOTOS = 8
THRESHOLDS = np.arange(0.05, 1, 0.05)


class Domain:
    def __init__(self, folder: Path, scored_on: str) -> None:
        self.folder, self.photos = folder, linked((folder / "learn").glob("*.jpg"))
        self.true = read_ground_truth(folder / "learn-boxes.json", self.photos)
        self.classes = sorted({box.label for boxes in self.true.values() for box in boxes})
        self.few = read_ground_truth(folder / "few-boxes.json", self.photos)
        if scored_on == "test":
            self.truth = read_ground_truth(folder / "test-boxes.json", folder / "test")
        else:  # for choosing settings
            self.truth = {
                photo: self.true[photo] for photo in sorted(self.true.keys() - self.few)[::2]
            }
        self.labels = match_labels(self.classes, self.truth)

    def learn(self, *options: object, out: Path | None = None) -> tuple[Path, float, float]:
        out = out or scratch()
        arguments = "learn", *self.classes, "--from", self.photos, "--out", out, *options
        return out, *timed_command(*arguments)

    def boxes_of(self, photos: list[Path]) -> Path:
        coco = json.loads((self.folder / "learn-boxes.json").read_text())
        coco["images"] = [i for i in coco["images"] if i["file_name"] in {p.name for p in photos}]
        kept = {image["id"] for image in coco["images"]}
        coco["annotations"] = [a for a in coco["annotations"] if a["image_id"] in kept]
        (file := scratch() / "boxes.json").write_text(json.dumps(coco))
        return file

    def singles(self) -> list[str]:
        """Three boxes of each class, each from another photo."""
        rng, examples = random.Random(0), []
        for name in self.classes:
            own = {p: [b for b in boxes if b.label == name] for p, boxes in self.few.items()}
            for photo in rng.sample([p for p in own if own[p]], 3):
                examples.append(f"{photo}@{','.join(map(str, rng.choice(own[photo]).xyxy))}:{name}")
        return examples

    def detect(self, model: Path | sightlore.Model) -> dict:
        loaded = sightlore.load(model, reporter=QUIET) if isinstance(model, Path) else model
        results = loaded.detect_photos(list(self.truth), 0, keep=False, annotated=False)
        return {Path(each.file): each.detections for each in results}

    def score(self, model: Path) -> dict[str, float]:
        loaded = sightlore.load(model, reporter=QUIET)
        list(loaded.detect_photos(list(self.truth)[:2], 0, keep=False))
        start, found = time.perf_counter(), self.detect(loaded)
        rate = len(found) / (time.perf_counter() - start)
        return self.figures(found) | {"photos a second": rate}

    def figures(self, found: dict) -> dict[str, float]:
        def f1(threshold: float) -> float:
            above = {
                photo: [d for d in own if d.score >= threshold] for photo, own in found.items()
            }
            return (
                fmean(
                    s.f1
                    for s in score_detections(
                        above, self.truth, self.labels, threshold
                    ).concepts.values()
                )
                / 100
            )

        by_threshold = list(map(f1, THRESHOLDS))
        return {
            "mAP": score_detections(found, self.truth, self.labels).mean_average_precision,
            "F1": f1(0.5),
            "best F1": max(by_threshold),
            "at": THRESHOLDS[np.argmax(by_threshold)],
        }


def learned(domain: Domain, *options: object, out: Path) -> dict[str, float]:
    model, seconds, memory = domain.learn(*options, out=out)
    return domain.score(model) | {"seconds": seconds, "GB": memory}


def unboxed(domain: Domain, source: Path, *options: object, out: Path) -> dict[str, float]:
    """A concept that is refused scores 0."""
    try:
        return learned(domain, "--from", source, *options, out=out)
    except CalledProcessError:
        return dict.fromkeys(("mAP", "F1", "best F1"), 0)


def from_few_boxes(domain: Domain, *options: object, out: Path) -> Path:
    if out.exists():
        return out
    return domain.learn("--boxes", domain.folder / "few-boxes.json", *options, out=out)[0]


def distilled(domain: Domain, minutes: float, out: Path) -> dict[str, float]:
    teacher = from_few_boxes(domain, out=out)
    small = out.with_name(f"small-{domain.folder.name}")
    seconds, memory = timed_command(
        "distill", teacher, "--out", small, "--photos", domain.photos, "--minutes", minutes
    )
    return domain.score(small) | {
        "agreement": sightlore.load(small).agreement.mean_average_precision,
        "MB": sum(file.stat().st_size for file in small.iterdir()) / 1e6,
        "seconds": seconds,
        "GB": memory,
    }


def small_speed(domain: Domain, out: Path) -> dict[str, float]:
    """The whole command, on the test photos four times over. It follows the check `small`."""
    from peers import open_peer

    photos, detect = list(domain.truth), open_peer("fp32", domain.classes)
    detect(photos[0])
    start = time.perf_counter()
    list(map(detect, photos[:PEER_PHOTOS]))
    peer_rate = PEER_PHOTOS / (time.perf_counter() - start)
    small = out.with_name(f"small-{domain.folder.name}")
    rate = 4 * len(photos) / timed_command("detect", small, *photos * 4, "--json")[0]
    return {"photos a second": rate, "the peer's": peer_rate, "ratio": rate / peer_rate}


def one_more_box(domain: Domain, *options: object, out: Path) -> dict[str, float]:
    """What a further true box does to the AP of each concept."""
    model = from_few_boxes(domain, *options, out=out)
    unseen = [(p, b) for p in sorted(domain.true.keys() - domain.few) for b in domain.true[p]]

    def precisions(path: Path) -> np.ndarray:
        result = score_detections(domain.detect(path), domain.truth, domain.labels)
        return np.array(list(result.average_precision.values()))

    before, changes = precisions(model), []
    for photo, box in random.Random(0).sample(unseen, TRIALS):
        example = sightlore.Example(photo, box.xyxy, box.label)
        revised = sightlore.revise(
            model, examples=[example], photos=domain.photos, out=scratch(), reporter=QUIET
        )
        changes.append(precisions(revised.path) - before)
    return {"worst": np.min(changes), "best": np.max(changes)}


def peer(domain: Domain) -> dict[str, float]:
    from peers import open_peer
    from PIL import Image

    detect, found, start = open_peer("fp32", domain.classes), {}, time.perf_counter()
    outputs = {photo: detect(photo) for photo in domain.truth}
    rate = len(outputs) / (time.perf_counter() - start)
    for photo, (boxes, logits) in outputs.items():
        centres, sizes = np.split(boxes[0].numpy(), 2, axis=1)
        xyxy = np.hstack([centres - sizes / 2, centres + sizes / 2]) * (Image.open(photo).size * 2)
        found[photo] = []
        for name, scores in zip(domain.classes, logits[0].sigmoid().numpy().T, strict=True):
            kept = np.flatnonzero(nms(xyxy, scores, 0.5) & (scores >= np.sort(scores)[-100]))
            found[photo] += [
                sightlore.Detection(name, name, scores[k], tuple(xyxy[k])) for k in kept
            ]
    return domain.figures(found) | {"photos a second": rate}


def reviewing(domain: Domain, *options: object, out: Path) -> dict[str, float]:
    """From `few-boxes.json`, with further photos chosen by `review` in rounds, or at random."""
    chosen, rest = list(domain.few), sorted(domain.true.keys() - domain.few)
    model, seconds = shutil.copytree(from_few_boxes(domain, out=out), scratch() / "model"), []
    for _ in range(ROUNDS):
        suggested = sightlore.review(model, REVIEWED // ROUNDS)
        chosen += (new := [domain.photos / Path(each.file).name for each in suggested])
        arguments = "--boxes", domain.boxes_of(new), "--photos", domain.photos, "--quick"
        seconds.append(timed_command("revise", model, *arguments)[0])
    arms = {
        "by review": chosen,
        "at random": [*domain.few, *random.Random(0).sample(rest, REVIEWED)],
    }
    scores = {
        name: domain.score(domain.learn("--boxes", domain.boxes_of(photos), *options)[0])["mAP"]
        for name, photos in arms.items()
    }
    return scores | {"seconds to revise": fmean(seconds)}


def main() -> None:
    checks = {
        "peer": lambda d, *_, out: peer(d),
        "few": lambda d, *o, out: learned(d, "--boxes", d.folder / "few-boxes.json", *o, out=out),
        "singles": lambda d, *o, out: learned(d, "--example", *d.singles(), *o, out=out),
        "all": lambda d, *o, out: learned(d, "--boxes", d.folder / "learn-boxes.json", *o, out=out),
        "tags": lambda d, *o, out: unboxed(d, d.folder / "learn", *o, out=out),
        "words": lambda d, *o, out: unboxed(d, d.photos, *o, out=out),
        "box": lambda d, *o, out: one_more_box(d, *o, out=out),
        "small": lambda d, *_, out: distilled(d, options.minutes, out),
        "speed": lambda d, *_, out: small_speed(d, out),
        "review": lambda d, *o, out: reviewing(d, *o, out=out),
    }
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    arguments.add_argument("--domains", nargs="+", choices=DOMAINS, default=DOMAINS)
    arguments.add_argument(
        "--on", choices=("test", "learn"), default="test", help="what to score on"
    )
    arguments.add_argument("--quick", action="store_true", help="learn with --quick")
    arguments.add_argument(
        "--keep", type=Path, default=scratch(), metavar="DIR", help="keep the models there"
    )
    arguments.add_argument("--minutes", type=float, default=5, help="to distill for")
    options = arguments.parse_args()
    for check in options.only:
        rows = {}
        for name in options.domains:
            domain = Domain(options.data / "domains" / name, options.on)
            kept = "few" if check in ("box", "review", "small", "speed") else check
            out = options.keep / f"{kept}-{name}"
            rows[name] = checks[check](domain, *["--quick"] * options.quick, out=out)
            print(
                f"{check}, {name}: {', '.join(f'{k} {v:.2f}' for k, v in rows[name].items())}",
                flush=True,
            )
        means = (
            f"{key} {fmean(row[key] for row in rows.values()):.2f}"
            for key in rows[name]
            if all(key in row for row in rows.values())
        )
        print(f"{check}, mean: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
