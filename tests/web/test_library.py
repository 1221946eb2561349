"""Uploading folders, and managing models."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from app_client import run, zipped
from blocks import make_folder

import sightlore
from sightlore.web.review.entry import photo_id


def upload(client, files, **options):
    path = f"/api/collections/{client.post('/api/collections').json['id']}"
    for name, content in files.items():
        for offset in range(0, len(content), 20_000):
            query, piece = {"name": name, "offset": offset}, content[offset : offset + 20_000]
            if (sent := client.post(f"{path}/files", query_string=query, data=piece)).json:
                return sent.json
    return client.post(f"{path}/finish", json=options).json


def coco_of(file):
    annotations = [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 36]}]
    images, categories = [{"id": 1, "file_name": file}], [{"id": 1, "name": "dog"}]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})


def test_an_exported_zip_comes_back_with_its_annotations(start, model, tmp_path):
    out = sightlore.export(model.path, "yolo", tmp_path / "out")
    files = {f"set/{f.relative_to(out)}": f.read_bytes() for f in out.rglob("*") if f.is_file()}
    client = start(folders=())
    source = upload(client, {"a.zip": zipped(files | {"__MACOSX/._a.jpg": b"x"})})["source"]
    assert client.get("/api/sources").json["folders"] == [source] and Path(source).name == "set"
    preview = client.get("/api/sources/preview", query_string={"source": source}).json
    classes = {"dog": model.concepts[0].photos}
    assert preview["annotations"] == [{"file": ".", "photos": 150, "classes": classes}]
    query = {"source": source, "file": preview["samples"][0]["file"]}
    assert client.get("/api/sources/photo", query_string=query).mimetype == "image/jpeg"
    assert run(client, kind="learn", concepts=["dog"], source=source, boxes=".")["state"] == "done"
    assert client.get("/api/summaries").json["models"][0]["checked"] == 150

    assert "delete dog" in client.delete("/api/sources", query_string=query).json["error"]
    client.delete("/api/models/dog")
    assert client.delete("/api/sources", query_string=query).status_code == 200
    assert list((tmp_path / "workspace/collections").iterdir()) == []


def test_annotations_can_follow_but_cannot_reach_outside(start, photos):
    client, file = start(folders=()), photos / "IMG_0001.png"
    source = upload(client, {"mine/a.png": file.read_bytes()})["source"]
    added = {"own.json": coco_of("a.png").encode(), "other.json": coco_of(str(file)).encode()}
    assert upload(client, added, into=source) == {"source": source}
    preview = client.get("/api/sources/preview", query_string={"source": source}).json
    assert [each["file"] for each in preview["annotations"]] == ["own.json"]
    order = {"kind": "learn", "concepts": ["dog"], "source": source, "boxes": "other.json"}
    assert "may not read" in client.post("/api/jobs", json=order).json["error"]
    for name in (str(file), "../../../x.png"):
        query = {"source": source, "file": name}
        assert client.get("/api/sources/photo", query_string=query).status_code == 400


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../a.png": b"x"}, "leads outside"),
        ({"a.zip": zipped({"../../a.png": b"x"})}, "leads outside"),
        ({"a.zip": b"PK not a zip"}, "a.zip is damaged"),
        ({"a.zip": zipped({"big.png": bytes(2000)})}, "more than the limit"),
        ({"notes.txt": b"x"}, "has no photos"),
    ],
)
def test_a_bad_upload_is_refused_and_leaves_nothing(start, tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr("sightlore.web.folder_uploads.MAX_BYTES", 1000)
    error = upload(start(), files)["error"]
    assert cause in error and str(tmp_path) not in error
    start()
    assert list((tmp_path / "workspace/collections").iterdir()) == []
    assert list(tmp_path.rglob("a.png")) == []


def test_a_model_is_renamed_with_its_edits_downloaded_and_deleted(start, pets, tmp_path):
    client = start()
    client.post("/api/models/pets/review", json={"paused": True})
    edit = {"photo": photo_id("IMG_0001.png"), "action": "empty"}
    client.post("/api/models/pets/edits", json={"edits": [edit]})
    shutil.copytree(pets.path, pets.path.with_name("other"))
    for name in ("other", "", "x" * 61):
        assert client.post("/api/models/pets/rename", json={"name": name}).status_code == 400
    assert client.post("/api/models/pets/rename", json={"name": "../My pets"}).json == {
        "name": "My-pets"
    }
    assert client.get("/api/models/My-pets/review").json["photos"]["checked"] == 1
    assert client.get("/api/models/pets/review").status_code == 404
    assert client.get("/api/models/My-pets/cover").mimetype == "image/jpeg"
    download = client.get("/api/models/My-pets/download").data
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "unpacked")
    assert sightlore.load(tmp_path / "unpacked/My-pets").concepts == pets.concepts
    client.delete("/api/models/My-pets")
    assert [each["name"] for each in client.get("/api/summaries").json["models"]] == ["other"]
    assert list((tmp_path / "workspace/reviews").iterdir()) == []


def test_a_model_from_elsewhere_finds_its_photos_or_shows_what_it_keeps(
    start, pets, photos, tmp_path
):
    client = start(folders=[make_folder(tmp_path / "same names", seed=1)])
    view = client.get("/api/models/pets").json
    assert "may not read" in view["problem"]
    query = {"file": view["previews"][0]}
    assert client.get("/api/models/pets/preview", query_string=query).mimetype == "image/jpeg"
    assert client.get("/api/models/pets/review").status_code == 400

    client = start(folders=[shutil.copytree(photos, tmp_path / "moved")])
    assert client.get("/api/models/pets").json["problem"] == ""
    assert client.get("/api/models/pets/photo", query_string=query).mimetype == "image/jpeg"
    assert run(client, kind="revise", model="pets", exclude=["black dog"])["state"] == "done"
    assert run(client, kind="export", model="pets", format="voc")["state"] == "done"

    next(pets.path.glob("lesson-*")).unlink()
    (pets.path / "model.json").touch()
    view = client.get("/api/models/pets").json
    assert len(view["concepts"]) == 2 and view["previews"]
    assert "lesson" in view["problem"] and str(tmp_path) not in view["problem"]
