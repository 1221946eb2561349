"""`fewshot find` on whole hand-drawn diagrams, from five examples a class by other writers."""

import json
import time
from pathlib import Path

import numpy as np
from common import parser, scratch

from sightlore import fewshot
from sightlore.common.boxes import iou

SHOTS = 5


def matches(found, truth):
    """Whether each (score, page, box), the surest first, is the first on a true box."""
    taken = set()
    for _, page, box in found:
        overlaps = iou(np.array([box]), truth.get(page, np.zeros((1, 4))))[0]
        yield (hit := overlaps.max() >= 0.5 and (page, overlaps.argmax()) not in taken)
        taken |= {(page, overlaps.argmax())} if hit else set()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--steps", type=int, help="train for so many, and not for a time")
    arguments.add_argument("--first", type=int, default=0, help="the first writer to learn from")
    arguments.add_argument("--model", type=Path, help="where to keep the model, or find it kept")
    chosen = arguments.parse_args()
    shapes, folder = chosen.data / "shapes", chosen.model or scratch()
    if not (folder / "model.json").exists():
        examples, start = fewshot.read_examples(shapes / "symbols/bpmn"), time.process_time()
        places = [k - examples.labels.index(label) for k, label in enumerate(examples.labels)]
        few = [k for k, place in enumerate(places) if 0 <= place - chosen.first < SHOTS]
        fewshot.fit(examples.only(few)).with_detector(chosen.steps).save(folder)
        print(f"Fitting and training: {time.process_time() - start:.0f} CPU seconds.")
    model, start = fewshot.load(folder), time.process_time()
    pages = list(model.find_each(shapes / "bpmn-pages", min_score=0))
    print(f"A page: {(time.process_time() - start) / len(pages):.2f} CPU seconds.")

    coco = json.loads((shapes / "bpmn-pages/boxes.json").read_text())
    files, precisions, sure = {each["id"]: each["file_name"] for each in coco["images"]}, {}, []
    for category in coco["categories"]:
        truth, name = {}, category["name"]
        for each in (a for a in coco["annotations"] if a["category_id"] == category["id"]):
            (x, y, w, h), page = each["bbox"], files[each["image_id"]]
            truth[page] = np.vstack([truth.get(page, np.empty((0, 4))), (x, y, x + w, y + h)])
        found = [
            (s.score, Path(p.file).name, s.box)
            for p in pages
            for s in p.detections
            if s.concept == name
        ]
        found.sort(key=lambda each: -each[0])
        hits = np.array(list(matches(found, truth)))
        recall, precision = (
            hits.cumsum() / sum(map(len, truth.values())),
            hits.cumsum() / (1 + np.arange(len(hits))),
        )
        precisions[name] = 100 * np.mean(
            [precision[recall >= r / 10].max(initial=0) for r in range(11)]
        )
        sure += [hit for hit, each in zip(hits, found, strict=True) if each[0] >= 0.5]
    print(
        f"mAP: {np.mean(list(precisions.values())):.1f}",
        *(f"{n} {p:.0f}" for n, p in precisions.items()),
        sep=", ",
    )
    print(
        f"At 0.5: precision {np.mean(sure):.2f}, recall {sum(sure) / len(coco['annotations']):.2f}"
    )
    flagged = [each.page for each in model.predict_each(shapes / "bpmn-pages")]
    print(f"predict takes {sum(flagged)} of {len(flagged)} for pages.")


if __name__ == "__main__":
    main()
