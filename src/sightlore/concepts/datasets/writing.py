"""COCO, VOC, YOLO and Label Studio layouts. Each yields (path within the export, content)."""

import csv
import io
import json
import math
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

import yaml

from sightlore.common.files import read_text
from sightlore.common.parallel import core_count, map_in_order
from sightlore.common.reporting import Reporter, printable
from sightlore.common.spreadsheets import csv_lines, original_text
from sightlore.concepts.datasets.items import Dataset, Item
from sightlore.concepts.records import Credit

Files = Iterator[tuple[str, bytes]]
SPLITS = ("train", "val")
ORIGIN = 'Boxes are model-labelled by Sightlore, but for those whose source is "person".'
REPORT = "report.csv"
_NO_CREDIT = Credit("", "", "", "")


def coco(dataset: Dataset, reporter: Reporter) -> Files:
    yield from _photos(dataset, "images/{split}", reporter)
    credits = [item.photo.credit or _NO_CREDIT for item in dataset.items]
    licences = sorted({(credit.licence, credit.licence_url) for credit in credits})
    numbered = 0
    for split in SPLITS:
        images, annotations = [], []
        for item, credit in zip(dataset.items, credits, strict=True):
            if item.split != split:
                continue
            licence = licences.index((credit.licence, credit.licence_url)) + 1
            images.append(
                {
                    "id": item.number,
                    "file_name": item.file_name,
                    "width": item.width,
                    "height": item.height,
                }
                | {"license": licence, "author": credit.author, "link": credit.link}
            )
            for detection in item.detections:
                x0, y0, x1, y1 = detection.box
                width, height = round(x1 - x0, 6), round(y1 - y0, 6)
                numbered += 1
                annotations.append(
                    {
                        "id": numbered,
                        "image_id": item.number,
                        "category_id": dataset.class_of(detection) + 1,
                        "bbox": [x0, y0, width, height],
                        "area": round(width * height, 1),
                        "segmentation": [],
                        "iscrowd": int(detection.difficult),
                        "attributes": {
                            "variant": detection.variant,
                            "score": detection.score,
                            "source": detection.source,
                        },
                    }
                )
        content = {
            "info": {"description": f"{ORIGIN} {dataset.notice}".strip()},
            "licenses": [{"id": k, "name": n, "url": u} for k, (n, u) in enumerate(licences, 1)],
            "categories": [{"id": k, "name": name} for k, name in enumerate(dataset.classes, 1)],
            "images": images,
            "annotations": annotations,
        }
        yield f"annotations/instances_{split}.json", json.dumps(content).encode()


def voc(dataset: Dataset, reporter: Reporter) -> Files:
    yield from _photos(dataset, "JPEGImages", reporter)
    for item in dataset.items:
        yield f"Annotations/{item.stem}.xml", _voc_annotation(item, dataset)
    for split in SPLITS:
        stems = "".join(f"{item.stem}\n" for item in dataset.items if item.split == split)
        yield f"ImageSets/Main/{split}.txt", stems.encode()
    # A line is name:colour:parts:actions, which cannot hold every name. Datumaro prefers the JSON.
    names = list(map(printable, dataset.classes))
    yield "labelmap.txt", "".join(f"{name}:::\n" for name in names).encode()
    if any(":" in name or name.startswith("#") for name in names):
        yield "dataset_meta.json", json.dumps({"labels": names}).encode()


def yolo(dataset: Dataset, reporter: Reporter) -> Files:
    yield from _photos(dataset, "images/{split}", reporter)
    variants: list[list[object]] = [["file", "line", "variant", "source"]]
    for item in dataset.items:
        lines = []
        for line, detection in enumerate(item.detections, 1):
            x0, y0, x1, y1 = detection.box
            sides = (item.width, item.height) * 2
            values = zip(((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0), sides, strict=True)
            numbers = " ".join(f"{value / side:.6f}" for value, side in values)
            lines.append(f"{dataset.class_of(detection)} {numbers}\n")
            variants.append([item.file_name, line, detection.variant, detection.source])
        yield f"labels/{item.split}/{item.stem}.txt", "".join(lines).encode()
    yield "variants.csv", _table(variants)  # YOLO's lines have no room for attributes
    # Ultralytics needs a val that exists.
    val = "val" if any(item.split == "val" for item in dataset.items) else "train"
    config = {"train": "images/train", "val": f"images/{val}", "names": dataset.classes}
    yield "data.yaml", yaml.safe_dump(config | {"nc": len(dataset.classes)}).encode()


def label_studio(dataset: Dataset, reporter: Reporter) -> Files:
    yield from _photos(dataset, "images", reporter)
    yield "tasks.json", json.dumps([_task(item, dataset) for item in dataset.items]).encode()
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image")
    labels = ElementTree.SubElement(view, "RectangleLabels", name="label", toName="image")
    for name in dataset.classes:
        ElementTree.SubElement(labels, "Label", value=printable(name))
    ElementTree.indent(view)
    yield "label_config.xml", ElementTree.tostring(view, encoding="unicode").encode()


def tables(dataset: Dataset) -> Files:
    """What every layout has beside it."""
    yield REPORT, _table(list(_report(dataset)))
    rows: list[list[object]] = [
        ["file", "split", "name", "author", "license", "license_url", "link"]
    ]
    for item in dataset.items:
        credit = item.photo.credit or _NO_CREDIT
        rows.append([item.file_name, item.split, item.photo.name, *vars(credit).values()])
    yield "credits.csv", _table(rows)
    readme = f"{ORIGIN} {dataset.notice}\nEach photo keeps its own licence: see credits.csv.\n"
    yield "README.txt", readme.encode(errors="replace")


def original_names(dataset: Path) -> dict[str, str]:
    """By exported file name, if `dataset` is one that Sightlore wrote, or a file of one."""
    for folder in (dataset, *dataset.absolute().parents[:2]):
        if (table := folder / "credits.csv").is_file():
            rows = csv.DictReader(io.StringIO(read_text(table)))
            return {original_text(row.get("file")): original_text(row.get("name")) for row in rows}
    return {}


def _photos(dataset: Dataset, folder: str, reporter: Reporter) -> Files:
    contents = map_in_order(Item.content, dataset.items, core_count())
    tracked = reporter.track(contents, "Writing photos", len(dataset.items))
    for content, item in zip(tracked, dataset.items, strict=True):
        yield f"{folder.format(split=item.split)}/{item.file_name}", content


def _report(dataset: Dataset) -> Iterator[list[object]]:
    """A row for each box, each photo with none, and each box or photo that was left out."""
    yield list("name file split status reason concept variant score source x0 y0 x1 y1".split())
    for item in dataset.items:
        photo = [item.photo.name, item.file_name, item.split]
        if not item.detections:
            source = "person" if item.checked else "model"
            yield [*photo, "background", *[""] * 4, source, *[""] * 4]
        for status, reason, boxes in (
            ("box", "", item.detections),
            ("box left out", "below the threshold", item.doubtful),
        ):
            for d in boxes:
                yield [*photo, status, reason, d.concept, d.variant, d.score, d.source, *d.box]
    for each in dataset.left_out:
        yield [each.file, "", "", "photo left out", each.reason, *[""] * 8]


def _task(item: Item, dataset: Dataset) -> dict[str, object]:
    """A checked photo is annotated, and any other has a prediction. Boxes are in percent."""
    across, down, regions = 100 / item.width, 100 / item.height, []
    for number, detection in enumerate(item.detections, 1):
        x0, y0, x1, y1 = detection.box
        name = printable(dataset.classes[dataset.class_of(detection)])
        place = {"x": x0 * across, "y": y0 * down, "rotation": 0}
        size = {"width": (x1 - x0) * across, "height": (y1 - y0) * down}
        regions.append(
            {
                "id": f"{item.number}-{number}",
                "type": "rectanglelabels",
                "from_name": "label",
                "to_name": "image",
                "original_width": item.width,
                "original_height": item.height,
                "image_rotation": 0,
                "value": place | size | {"rectanglelabels": [name]},
                "score": detection.score,
            }
        )
    image = f"/data/local-files/?d=images/{quote(item.file_name)}"
    data = {"image": image, "name": item.photo.name, "split": item.split}
    if item.checked:
        return {"data": data, "annotations": [{"result": regions}]}
    return {"data": data, "predictions": [{"model_version": "sightlore", "result": regions}]}


def _voc_annotation(item: Item, dataset: Dataset) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = printable(str(value))
        return element

    root, credit = ElementTree.Element("annotation"), item.photo.credit or _NO_CREDIT
    ElementTree.SubElement(root, "filename").text = item.file_name
    add(root, "source", annotation=ORIGIN, url=credit.link, license=credit.licence)
    add(root, "owner", name=credit.author)
    add(root, "size", width=item.width, height=item.height, depth=3)
    for detection in item.detections:
        name = dataset.classes[dataset.class_of(detection)]
        element = add(
            root,
            "object",
            name=name,
            pose="Unspecified",
            truncated=0,
            difficult=int(detection.difficult),
        )
        x0, y0, x1, y1 = detection.box  # VOC counts pixels from 1 and includes both ends
        if detection.source == "model":
            x0, y0, x1, y1 = int(x0), int(y0), math.ceil(x1), math.ceil(y1)
        sides = {"xmin": x0 + 1, "ymin": y0 + 1, "xmax": x1, "ymax": y1}
        add(element, "bndbox", **{side: f"{value:.10g}" for side, value in sides.items()})
        attributes = add(element, "attributes")
        add(attributes, "attribute", name="variant", value=detection.variant)
        add(attributes, "attribute", name="source", value=detection.source)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="us-ascii"))


def _table(rows: list[list[object]]) -> bytes:
    return b"".join(csv_lines(rows))


LAYOUTS: dict[str, Callable[[Dataset, Reporter], Files]] = {
    "coco": coco,
    "voc": voc,
    "yolo": yolo,
    "label-studio": label_studio,
}
