import csv
import io
import json
import shutil
import time
import zipfile
from dataclasses import asdict

import numpy as np
import pytest
from app_client import eventually, is_settled, run
from blocks import make_folder, paint
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from places import STORED

import sightlore
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.records import Detection
from sightlore.web.review.edits import Editor
from sightlore.web.review.entry import photo_id
from sightlore.web.review.relearning import relearn
from sightlore.web.review.store import Store

DOG, CAT, COW = "IMG_0003.png", "IMG_0002.png", "IMG_0004.png"
MINE = {"concept": "cat", "box": [1.5, 2, 20, 30]}


class Reviewing:
    def __init__(self, client, name="pets"):
        self.client, self.path = client, f"/api/models/{name}"

    def get(self, what, **query):
        return self.client.get(f"{self.path}/{what}", query_string=query).json

    def post(self, what, **body):
        return self.client.post(f"{self.path}/{what}", json=body).json

    def settled(self):
        return eventually(lambda: is_settled(seen := self.get("review")) and seen, "rest")

    def files(self, **query):
        return [photo["file"] for photo in self.get("photos", limit=500, **query)["photos"]]

    def photo(self, file):
        return self.get(f"photos/{photo_id(file)}")

    def edit(self, file, action, **fields):
        return self.post("edits", edits=[{"photo": photo_id(file), "action": action} | fields])


@pytest.fixture
def review(pets, start):
    (review := Reviewing(start())).settled()
    return review


def boxes_of(photo):
    return [(box["concept"], box["box"], box["source"]) for box in photo["boxes"]]


def named(box):
    return {key: box[key] for key in ("concept", "box", "source")}


@pytest.mark.parametrize("keep", ["all", "sure"])
def test_what_is_shown_is_what_is_exported(review, keep):
    scores = sorted(p["boxes"][0]["score"] for p in review.get("photos", concept="cat")["photos"])
    overview = review.post("review", paused=True, keep=keep, thresholds={"cat": scores[5]})
    assert overview["concepts"][1]["boxes"] == len(scores) - 5
    review.edit(COW, "put", new=MINE)
    review.edit(DOG, "put", old=named(review.photo(DOG)["boxes"][0]))
    review.edit("IMG_0005.png", "remove")

    job = run(review.client, kind="export", model="pets", format="coco", val_share=0)
    export = zipfile.ZipFile(io.BytesIO(review.client.get(f"/api/jobs/{job['id']}/download").data))
    coco = json.loads(export.read("annotations/instances_train.json"))
    exported = {image["file_name"]: [] for image in coco["images"]}
    for each in coco["annotations"]:
        (x, y, width, height), name = each["bbox"], coco["images"][each["image_id"] - 1]
        box = pytest.approx([x, y, x + width, y + height])
        concept = ["dog", "cat"][each["category_id"] - 1]
        exported[name["file_name"]].append((concept, box, each["attributes"]["source"]))
    shown = {p["file"]: boxes_of(p) for p in review.get("photos", limit=500)["photos"]}
    assert shown == exported
    assert (shown[COW], shown[DOG]) == ([("cat", MINE["box"], "person")], [])
    assert (len(shown) == 149) is (keep == "all")
    rows = csv.DictReader(io.StringIO(export.read("report.csv").decode("utf-8-sig")))
    left_out = [row["name"] for row in rows if row["status"] == "photo left out"]
    assert left_out == review.files(state="dropped")


def test_filters(review, pets):
    cats = sorted(example.file for example in pets.concepts[1].variants[0].examples)
    assert review.files(concept="cat") == cats
    assert DOG in review.files(variant="black dog") != review.files(concept="dog")
    assert review.files(name="g_0003") == [DOG]
    assert COW in review.files(state="empty")
    lowest = review.get("photos", sort="lowest", limit=1)["photos"][0]
    assert review.files(high=lowest["boxes"][0]["score"]) == [lowest["file"]]
    review.edit(DOG, "complete")
    review.edit(CAT, "remove")
    assert review.files(state="checked") == [DOG]
    assert len(review.get("photos", state="unchecked", ids=1)["ids"]) == 148
    assert review.files(state="dropped", reason="removed") == [CAT]
    review.settled()
    assert [each.file for each in sightlore.load(pets.path).dropped_photos] == [CAT]
    review.edit(CAT, "restore")
    assert review.settled()["photos"]["dropped"] == 0
    review.post("review", keep="sure")
    assert "Check it in the editor" in review.edit(COW, "restore")["error"]


def test_edits_outlast_a_restart_and_are_learned_and_the_model_before_is_restored(
    review, pets, start, photos
):
    review.post("review", paused=True)
    suggested = [photo["file"] for photo in review.post("next")["photos"]]
    assert [str(photos / file) for file in suggested] == [
        each.file for each in sightlore.review(pets.path, 3)
    ]
    for file in (suggested[0], DOG, CAT):
        review.edit(file, "complete")
    assert review.post("next", skip=[photo_id(suggested[1])])["photos"][0]["file"] == suggested[2]
    review = Reviewing(start())
    assert review.photo(DOG)["checked"] and not sightlore.load(pets.path).annotations

    review.post("review", paused=False)
    overview = review.settled()
    assert len(sightlore.load(pets.path).annotations) == 3
    assert (overview["history"][-1]["checked"], overview["history"][-1]["recall"]) == (3, 1)

    review.post("restore")
    assert not sightlore.load(pets.path).annotations
    assert (review.settled()["unlearned_edits"], review.photo(DOG)["checked"]) == (3, True)
    review.edit(DOG, "reset")
    review.settled()
    assert len(sightlore.load(pets.path).annotations) == 2
    review.post("restore")
    review.post("restore")
    assert len(review.files(state="checked")) == 2


def test_full_tuning_waits_for_a_break_and_gives_way_to_an_edit_and_to_a_job(
    pets, start, monkeypatch
):
    Store(pets.path.parents[1] / "reviews/pets").write("facts", {"untuned": True})
    calls = []

    def endless_unless_quick(review, reporter, *, quick):
        calls.append("quick" if quick else "full")
        while not quick:
            reporter.check()
            time.sleep(0.01)
        relearn(review, reporter, quick=True)
        review.note(untuned=True)

    monkeypatch.setattr("sightlore.web.review.improver.relearn", endless_unless_quick)
    monkeypatch.setattr("sightlore.web.review.improver.FULL_AFTER", 0.5)
    review = Reviewing(start())
    eventually(lambda: calls == ["full"], "tuning that was left at the last stop")
    review.edit(DOG, "put", new=MINE)
    eventually(lambda: calls == ["full", "quick", "full"], "the edit, and then tuning again")
    assert run(review.client, kind="export", model="pets", format="voc")["state"] == "done"


def test_two_tabs_keep_each_others_edits(review):
    found = named(review.photo(DOG)["boxes"][0])
    moved = found | {"box": [value + 1 for value in found["box"]]}
    (change,) = review.edit(DOG, "put", new=MINE)["changes"]
    review.edit(DOG, "put", old=found, new=moved)
    review.edit(DOG, "complete", boxes=[found])  # from a tab that has seen neither
    assert [box[1] for box in boxes_of(review.photo(DOG))] == [MINE["box"], moved["box"]]
    (undone,) = review.edit(DOG, "revert", **change)["photos"]
    assert ([box[1] for box in boxes_of(undone)], undone["checked"]) == ([moved["box"]], True)


BOXES = st.builds(
    lambda concept, x, source: {"concept": concept, "box": [x, 0, x + 20, 20], "source": source},
    st.sampled_from(["dog", "cat"]),
    st.sampled_from([0, 2, 10, 40]),
    st.sampled_from(["model", "person"]),
)
EDITS = st.one_of(
    st.fixed_dictionaries({"action": st.just("put"), "new": BOXES}, optional={"old": BOXES}),
    st.fixed_dictionaries({"action": st.just("put"), "old": BOXES}),
    st.fixed_dictionaries({"action": st.sampled_from(["complete", "empty", "reopen", "reset"])}),
)


@given(st.lists(EDITS, max_size=6))
def test_any_edit_can_be_undone_and_leaves_no_box_twice(edits):
    editor = Editor(["dog", "cat"], (96, 72), [Detection("dog", "dog", 0.9, (0, 0, 20, 20))])
    known = Annotations()
    for edit in edits:
        before, known = known, editor.apply(edit, known)
        assert len(set(known.boxes)) == len(known.boxes)
        change = json.loads(json.dumps({"before": asdict(before), "after": asdict(known)}))
        assert editor.apply({"action": "revert"} | change, known) == before


@pytest.mark.parametrize(
    "edit",
    [
        {"action": "put"},
        {"action": "paint"},
        {"action": "put", "new": MINE | {"concept": "cow"}},
        {"action": "put", "new": MINE | {"box": [0, 0, 500, 9]}},
        {"action": "put", "new": MINE | {"box": [0, 0, float("nan"), 9]}},
        {"action": "revert", "before": {}},
    ],
)
def test_a_bad_edit_is_refused_with_those_beside_it(review, edit):
    edits = [{"photo": photo_id(CAT), "action": "empty"}, {"photo": photo_id(DOG)} | edit]
    assert review.client.post(f"{review.path}/edits", json={"edits": edits}).status_code == 400
    assert review.files(state="checked") == []


def test_a_draft_proposes_boxes_and_becomes_a_model(start, encoder, tmp_path):
    folder = make_folder(tmp_path / "herd", 40, caption=None)
    client = start(folders=[folder])
    order = {"kind": "learn", "concepts": ["zorble"], "source": str(folder)}
    error = run(client, **order)["error"]
    assert "box it in a few photos" in error and "--" not in error
    review = Reviewing(client, client.post("/api/drafts", json=order).json["model"])
    for file in ("IMG_0001.png", DOG, "IMG_0005.png"):
        rows, columns = np.nonzero(np.array(Image.open(folder / file))[..., 2] == 255)
        click = {"x": columns.mean(), "y": rows.mean(), "concept": "zorble"}
        box = review.post(f"photos/{photo_id(file)}/propose", **click)["boxes"][0]
        true = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert box["box"] == pytest.approx(true, abs=0.2)
        assert review.get("review")["draft"]
        review.edit(file, "put", new=box)
        review.edit(file, "complete")
    assert not review.settled()["draft"]
    assert [box["concept"] for box in review.photo("IMG_0007.png")["boxes"]] == ["zorble"]
    assert review.photo(CAT)["boxes"] == []


def test_photos_come_upright_as_jpeg_whatever_their_format(start, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    shutil.copy(STORED / "turned.heic", folder)
    photo, exif = paint(np.random.default_rng(5), [("dog", "black")])[0], Image.Exif()
    photo.save(folder / "scan.tiff")
    exif[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(folder / "side.webp", exif=exif, lossless=True)
    (folder / "broken.jpg").write_bytes(b"<html>")
    client = start(folders=[folder])
    run(client, kind="learn", concepts=["dog"], source=str(folder))
    (review := Reviewing(client, "dog")).settled()
    assert review.files(state="dropped", reason="unreadable") == ["broken.jpg"]
    for file in ("turned.heic", "scan.tiff", "side.webp"):
        answer = client.get(f"{review.path}/photos/{photo_id(file)}/image?size=large")
        shown, view = Image.open(io.BytesIO(answer.data)), review.photo(file)
        assert (shown.format, shown.size) == ("JPEG", (view["width"], view["height"]))
        assert not shown.getexif()
    assert abs(np.array(shown, float) - np.array(photo)).mean() < 5
