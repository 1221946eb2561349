"""What a release stored still opens whole, gives the same results, and can be carried on from.

Each sample's `expected.json` has commands or requests, with what the release that made it answered.
"""

import hashlib
import io
import json
import shlex
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from places import STORED

import sightlore
from sightlore import fewshot, progress, tangram

MADE_IN = "/samples"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Tests run in a folder laid out as the one in which the samples were made."""
    shutil.unpack_archive(STORED / "inputs.zip", tmp_path / "inputs")
    monkeypatch.chdir(tmp_path)


def sample(name):
    return shutil.copytree(STORED / name, Path(name))


def moved_here(text):
    return text.replace(MADE_IN, Path.cwd().as_posix())


def expected(folder):
    return json.loads(moved_here((folder / "expected.json").read_text()))


def manifest(folder):
    return json.loads(Path(folder, "model.json").read_text())


def assert_holds(new, old, where=""):
    """An answer may gain fields. It may not lose or change any."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), where
        for key, value in old.items():
            assert_holds(new[key], value, f"{where} / {key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for k, value in enumerate(old):
            assert_holds(new[k], value, f"{where} / {k}")
    else:
        assert new == (pytest.approx(old, abs=2e-3) if isinstance(old, float) else old), where


@pytest.fixture
def printed(run):
    def call(command):
        status, out, errors = run(*shlex.split(command), "--json")
        assert status == 0, errors
        return [json.loads(line) for line in out.splitlines()]

    return call


@pytest.mark.parametrize(
    "name",
    ["concepts-2", *(f"{k}-{v}" for k in ("fewshot", "weights", "progress") for v in (1, 2))],
)
def test_commands_print_what_the_release_did(encoder, printed, name):
    answers = expected(sample(name))
    assert answers
    for command, answer in answers.items():
        assert_holds(printed(command), answer, command)


def variants(model):
    return {variant.name for variant in model.concepts[0].variants}


def test_concepts_keep_their_corrections_through_a_revision(encoder, photos):
    folder = sample("concepts-2") / "animals"
    released = sightlore.load(folder)
    revised = sightlore.revise(folder, photos=photos, exclude_photos="IMG_0005.png")
    assert [concept.name for concept in revised.concepts] == ["dog", "cat"]
    assert variants(revised) == variants(released) == {"dog", "black dog", "spotted dog"}
    reasons = {photo.file: photo.reason for photo in revised.dropped_photos}
    assert reasons["IMG_0003.png"] == reasons["IMG_0005.png"] == "excluded"
    restored = sightlore.revise(folder, restore=["white dog", "IMG_0003.png"])
    assert variants(restored) == {"dog", "black dog", "white dog", "spotted dog"}


def test_concepts_keep_an_examples_box(encoder, photos, tmp_path):
    """With the example's photo swapped for a smaller one, the refusal quotes the stored box."""
    folder, changed = sample("concepts-2") / "animals", shutil.copytree(photos, tmp_path / "photos")
    sightlore.draw(changed / "IMG_0000.png", []).crop((0, 0, 20, 20)).save(changed / "IMG_0000.png")
    with pytest.raises(
        sightlore.SightloreError, match=r"\(7, 19, 37, 55\) does not fit .*IMG_0000"
    ):
        sightlore.revise(folder, photos=changed)


def test_concepts_export_their_boxes(encoder, photos):
    model = sightlore.load(sample("concepts-2") / "animals")
    dataset = sightlore.export(model.path, "coco", "coco", photos=photos)
    files = [json.loads(file.read_text()) for file in dataset.rglob("*.json")]
    assert {each["name"] for each in files[0]["categories"]} == {"dog", "cat"}
    assert sum(len(file["annotations"]) for file in files) == sum(c.photos for c in model.concepts)


def test_actions_are_revised(encoder):
    folder, left_out = sample("concepts-2") / "actions", "dog chasing a cat/0.png"
    model = sightlore.revise(folder, photos="inputs/actions", exclude_photos=left_out)
    assert [concept.photos for concept in model.concepts] == [29, 30]
    found = [[d.concept for d in model.detect(f"inputs/new-actions/{k}.png")] for k in range(3)]
    assert found == [["dog chasing a cat"], ["dog driving a car"], []]


def test_an_index_is_learned_from_without_its_photos(encoder):
    folder = sample("index-1")
    ([shown], detected) = expected(folder).values()
    model = sightlore.learn("dog", source=folder, out="learned")
    assert encoder.encoded == 0
    assert [(v.name, v.photos) for v in model.concepts[0].variants] == [
        (v["name"], v["photos"]) for v in shown["concepts"][0]["variants"]
    ]
    for photo in detected:
        found = [{"variant": d.variant, "box": d.box} for d in model.detect(photo["file"])]
        assert_holds(found, [{k: d[k] for k in ("variant", "box")} for d in photo["detections"]])


def test_an_index_takes_only_new_photos(encoder):
    folder = sample("index-1")
    with closing(sqlite3.connect(folder / "index.sqlite")) as database, database:
        ((header,),) = database.execute("select facts from facts")
        database.execute("update facts set facts = ?", [moved_here(header)])
    shutil.copy("inputs/new/0.png", "inputs/few/black dog.png")
    again = sightlore.index("inputs/few", out=folder)
    assert (again.photos, again.encoded) == (41, 1)
    assert sightlore.learn("dog", source=folder, out="learned").concepts[0].photos == 26
    assert encoder.encoded == 1


def test_a_recogniser_grows_in_place_and_keeps_its_answers():
    before = fewshot.load(folder := sample("fewshot-1"))
    fewshot.add(folder, "inputs/more")
    after = fewshot.load(folder)
    assert manifest(folder)["version"] == 2
    assert after.labels == before.labels + ["wave"] * 2
    assert (after.view, after.prior, after.trained_on) == (
        before.view,
        before.prior,
        before.trained_on,
    )
    assert np.array_equal(after.vectors[:-2], before.vectors)
    with pytest.raises(sightlore.SightloreError, match="Fit it again"):
        after.find("inputs/shirt.png")
    assert fewshot.load(folder).predict("inputs/queries/wave/20.png").label == "wave"


def test_weights_start_every_kind_of_training(monkeypatch):
    monkeypatch.setattr("sightlore.shapes.progress.scorer_training.STEPS", 25)
    folder = sample("weights-1")
    settings = {"way": 2, "tasks": 2, "steps": 2}
    trained = fewshot.train("inputs/symbols", start=folder / "fewshot", out="w", **settings)
    assert trained.probe.mean > 0.9
    model = progress.fit("inputs/folds", start=folder / "tangram", out="m")
    assert model.score("inputs/folds/0/0.png") < model.score("inputs/folds/0/3.png")
    released = manifest(STORED / "progress-1")
    assert manifest("m").keys() == released.keys()
    assert manifest("m")["facts"].keys() == {*released["facts"], "usual"}
    assert manifest("m")["facts"]["habit"] == pytest.approx(released["facts"]["habit"], abs=0.01)


def test_a_progress_model_keeps_its_facts_and_exports():
    model = progress.load(folder := sample("progress-1"))
    assert model.facts.left_out == {"inputs/folds/0": 1, "inputs/folds/1": 1}
    assert model.facts.fold_policy == manifest(folder)["facts"]["habit"]
    session = onnxruntime.InferenceSession(model.export("score.onnx"))
    shirt = np.asarray(sightlore.draw("inputs/shirt.png", []))[..., 0] < 128
    images = shirt.reshape(1, 1, 28, 3, 28, 3).mean(axis=(3, 5), dtype=np.float32)
    ((score,),) = session.run(None, {"images": images})
    assert score == pytest.approx(model.score("inputs/shirt.png"), abs=1e-3)


def test_a_recording_is_pretrained_on(capsys):
    recording = sample("tangram-1") / "recording.json"
    result = tangram.pretrain(recording, out="w", generated=0, steps=2)
    assert "1 solutions kept" in capsys.readouterr().err
    assert fewshot.fit("inputs/known", start=result.path).classes == ["cross", "hook", "zed"]


@pytest.fixture
def workspace():
    """As if it had been made here. A model's part is named by its content, so one is renamed."""
    folder = sample("workspace")
    for file in (folder / "jobs").iterdir():
        file.write_text(moved_here(file.read_text()))
    stored = manifest(model := folder / "models/dog")
    content = moved_here((model / stored["lesson"]).read_text()).encode()
    (model / stored["lesson"]).unlink()
    stored["lesson"] = f"lesson-{hashlib.sha256(content).hexdigest()[:16]}.json"
    (model / stored["lesson"]).write_bytes(content)
    (model / "model.json").write_text(json.dumps(stored))
    return folder


@pytest.fixture
def visit(encoder, workspace, monkeypatch):
    """Serves the workspace for as long as a function of an HTTP client runs."""

    def call(visitor):
        visits = []
        monkeypatch.setattr(
            "waitress.serve", lambda app, **_: visits.append(visitor(app.test_client()))
        )
        sightlore.serve(workspace, folders=["inputs/few"], port=0)
        assert len(visits) == 1

    return call


def finished(client, number):
    for _ in range(1200):
        if (job := client.get(f"/api/jobs/{number}").json)["state"] not in ("queued", "running"):
            return job["state"], job["error"]
        time.sleep(0.05)
    pytest.fail("The job did not end")


def test_a_workspace_is_served_as_it_was(visit, workspace):
    for unfinished in ("4.json", "5.json"):
        (workspace / "jobs" / unfinished).unlink()

    def browse(client):
        for address, answer in expected(workspace).items():
            assert_holds(client.get(address).json, answer, address)
        assert [job["id"] for job in client.get("/api/jobs").json["jobs"]] == [1, 2, 3]
        download = client.get("/api/jobs/2/download").data
        assert download == (STORED / "workspace/exports/2").read_bytes()
        assert "credits.csv" in zipfile.ZipFile(io.BytesIO(download)).namelist()
        assert b"black dog" in client.get("/api/models/dog/atlas").data
        assert client.get("/api/models/dog/photo?file=IMG_0001.png").mimetype == "image/jpeg"

    visit(browse)


def test_a_workspace_resumes_its_jobs_and_takes_more(visit, workspace):
    (upload,) = (workspace / "uploads").iterdir()

    def carry_on(client):
        assert [finished(client, number) for number in (4, 5)] == [("done", "")] * 2
        assert client.get("/api/models").json == {"models": ["daisy", "dog"]}
        assert client.get("/api/models/dog").json["excluded"] == ["white dog"]
        answer = client.post("/api/models/daisy/detect", data=upload.read_bytes()).json
        assert [d["box"] for d in answer["detections"]] == [pytest.approx([54, 16, 84, 52], abs=1)]

        order = {"kind": "learn", "concepts": ["Daisy"], "examples": [{"upload": upload.name}]}
        job = client.post("/api/jobs", json=order).json
        assert (job["id"], job["model"], finished(client, 6)) == (6, "daisy-2", ("done", ""))

    visit(carry_on)


def test_a_recording_is_replayed_and_saved_unchanged(visit, workspace):
    recording = json.loads((STORED / "tangram-1/recording.json").read_text())
    shutil.copy(STORED / "tangram-1/recording.json", workspace / "recordings/stored.json")

    def replay(client):
        address = "/api/tangram/recordings/stored"
        assert client.get(address).json == recording
        assert client.post(address, json=recording).json == {"solved": True}
        assert json.loads((workspace / "recordings/stored.json").read_text()) == recording

    visit(replay)
