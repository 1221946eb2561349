import json
import shutil
from pathlib import Path

import pytest
from places import STORED

import sightlore
from sightlore import SightloreError
from sightlore.concepts.json_views import detections_view, model_view


def test_a_moved_model_opens_whole(model, photos, tmp_path):
    before = model.detect(photos / "IMG_0001.png")
    moved = sightlore.load(shutil.move(model.path, tmp_path / "elsewhere"))
    assert moved.concepts == model.concepts
    assert moved.detect(photos / "IMG_0001.png") == before != []


def test_replacing_a_model_keeps_other_files_in_its_folder(model, photos):
    (model.path / "notes.txt").write_text("mine")
    sightlore.learn("cat", source=photos, out=model.path)
    assert sightlore.load(model.path).concepts[0].name == "cat"
    assert (model.path / "notes.txt").read_text() == "mine"
    assert len(list(model.path.iterdir())) == 10


@pytest.mark.parametrize(
    "failing_file", ["lesson", "looks", "mentions", "weights", "model.json", "atlas"]
)
def test_a_failed_save_leaves_a_whole_model(model, photos, monkeypatch, failing_file):
    rename = Path.replace

    def failing(self, target):
        if target.parent == model.path and target.name.startswith(failing_file):
            raise OSError(28, "No space left on device")
        return rename(self, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", failing)
        with pytest.raises(OSError, match="No space"):
            sightlore.learn("cat", source=photos, out=model.path)
    name = "cat" if failing_file == "atlas" else "dog"  # it alone comes after the manifest
    assert sightlore.load(model.path).similar(f"black {name}", f"white {name}") < 0.5
    assert [concept.name for concept in sightlore.revise(model.path).concepts] == [name]


@pytest.mark.parametrize("name", ["holiday.jpg", "model.json"])
def test_a_folder_that_is_not_a_model_is_never_overwritten(encoder, photos, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(SightloreError, match="is not a Sightlore model"):
        sightlore.learn("dog", source=photos, out=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == [name]
    assert encoder.encoded == 0


def test_damaged_weights_are_noticed(model):
    (weights,) = model.path.glob("weights*")
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    with pytest.raises(SightloreError, match="damaged"):
        sightlore.load(model.path)


def test_a_newer_format_asks_for_an_upgrade(model):
    manifest = model.path / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(SightloreError, match="Upgrade"):
        sightlore.load(model.path)


def test_other_encoder_weights_are_refused(model, encoder, photos):
    encoder.fingerprint = "blocks-2"
    with pytest.raises(SightloreError, match="other encoder weights"):
        model.detect(photos / "IMG_0001.png")


def test_a_model_of_format_1_opens_whole(encoder, photos, tmp_path):
    """`expected.json` is what the Sightlore that made it printed for `show` and `detect`."""
    stored = STORED / "concepts-1"
    folder = shutil.copytree(stored, tmp_path / "old")
    shown, detected = json.loads((folder / "expected.json").read_text())
    model = sightlore.load(folder)
    assert holds(model_view(model), shown)
    found = model.detect_each([photos / each.pop("file") for each in detected])
    assert holds(list(map(detections_view, found)), detected)
    assert {variant.kind for variant in model.concepts[0].variants} == {"plain", "attribute"}

    with pytest.raises(SightloreError, match="`sightlore revise` adds them"):
        model.similar("black dog", "white dog")
    assert sightlore.export(folder, "yolo", tmp_path / "yolo", photos=photos).is_dir()
    assert sightlore.revise(folder, photos=photos).similar("black dog", "white dog") < 0.5


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old, abs=0.01) if isinstance(old, float) else old)
