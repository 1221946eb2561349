"""A floor on real photos, well under the benchmarks' figures, so that a broken step is noticed."""

import csv
import json

from places import SHARED, needs_data

import sightlore

CONCEPTS = ["dog", "car", "bird"]
PHOTOS = SHARED / "data/photos"


@needs_data
def test_three_concepts_from_tags(real_cache, tmp_path):
    with (PHOTOS / "tagged/metadata.csv").open(encoding="utf-8") as file:
        tags = {row["file_name"]: row["text"] for row in csv.DictReader(file)}
    groups = [[p for p in tags if concept in tags[p].split(", ")] for concept in CONCEPTS]
    groups.append([p for p in tags if not any(p in group for group in groups)])
    learning = {photo for group in groups for photo in group[:25]}
    held_out = {photo for group in groups for photo in group[25:45]} - learning

    (source := tmp_path / "photos").mkdir()
    for photo in learning:
        (source / photo).symlink_to(PHOTOS / "tagged" / photo)
        (source / photo).with_suffix(".txt").write_text(tags[photo])
    truth = json.loads((PHOTOS / "tagged-boxes.json").read_text())
    truth["images"] = [i for i in truth["images"] if i["file_name"].split("/")[-1] in held_out]
    kept = {image["id"] for image in truth["images"]}
    truth["annotations"] = [a for a in truth["annotations"] if a["image_id"] in kept]
    (tmp_path / "truth.json").write_text(json.dumps(truth))

    model = sightlore.learn(CONCEPTS, source=source, out=tmp_path / "model", max_variants=0)
    result = model.evaluate(tmp_path / "truth.json", images=PHOTOS / "tagged")
    assert result.average_precision.keys() == set(CONCEPTS)
    assert min(result.average_precision.values()) > 70
    assert result.mean_average_precision > 80
