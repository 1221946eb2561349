"""Zips, tars and Hugging Face's Parquet files as sources."""

import json
import shutil
import zipfile

import pyarrow
import pytest
from notes import Notes
from pyarrow import parquet

import sightlore
from sightlore import SightloreError
from sightlore.concepts.sources.folder import FolderSource
from sightlore.media.archives import read_bytes


def listed(source):
    notes = Notes()
    return {p.name: p.texts for p in FolderSource(source).photos(notes)[0]}, "\n".join(notes.notes)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_packed_folder_serves_every_command(run, model, photos, tmp_path, kind):
    packed = shutil.make_archive(tmp_path / "set", kind, photos.parent, photos.name)
    own = sightlore.learn("dog", source=packed, out=tmp_path / "own")
    assert [(v.name, v.photos) for v in own.concepts[0].variants] == [
        (v.name, v.photos) for v in model.concepts[0].variants
    ]
    assert sightlore.index(packed).photos == 150
    status, out, _ = run("detect", own.path, packed, "--json", "--draw", tmp_path / "drawn")
    assert (status, len(out.splitlines()), len(list(tmp_path.glob("drawn/*")))) == (0, 150, 150)


def test_a_zips_names_as_each_system_writes_them(tmp_path):
    names = ["dog\\a.jpg", "cafXX/b.jpg", "__MACOSX/dog/._a.jpg", "../c.jpg", "more.zip", "d.mov"]
    file = write_zip(tmp_path / "set.zip", dict.fromkeys(names, ""))
    file.write_bytes(file.read_bytes().replace(b"XX", "é".encode()))
    found, said = listed(file)
    assert found.keys() == {"set.zip/dog/a.jpg", "set.zip/café/b.jpg"}
    assert "dog" in found["set.zip/dog/a.jpg"]
    assert all(name in said for name in ("../c.jpg", "more.zip", "d.mov"))


def test_a_damaged_or_locked_member_costs_only_itself(run, model, photos, tmp_path):
    image = (photos / "IMG_0001.png").read_bytes()
    file = write_zip(tmp_path / "set.zip", dict.fromkeys(["a.png", "b.png", "c.png"], image))
    content = bytearray(file.read_bytes())
    content[100] ^= 1
    content[content.rindex(b"PK\x01\x02") + 8] |= 1
    file.write_bytes(content)
    status, out, err = run("detect", model.path, file, "--json")
    assert (status, json.loads(out)["file"]) == (0, str(file / "b.png"))
    assert "a.png, unreadable: it is damaged" in err
    assert "c.png, unreadable: it needs a password" in err


def test_what_is_passed_over_is_named(tmp_path):
    write_zip(tmp_path / "backup.zip", {"a.jpg": ""})
    for name in ("a.jpg", "b.CR2", "c.tar.gz"):
        (tmp_path / name).touch()
    found, said = listed(tmp_path)
    assert found.keys() == {"a.jpg"}
    assert all(name in said for name in ("backup.zip", "b.CR2", "c.tar.gz"))
    (tmp_path / "a.jpg").unlink()
    (tmp_path / "backup.zip").unlink()
    with pytest.raises(SightloreError, match=r"export them as JPEG.*has no photos"):
        listed(tmp_path)


def test_hugging_faces_parquet(tmp_path):
    labels = {"names": ["cat", "dog"], "_type": "ClassLabel"}
    features = {"label": labels, "objects": {"feature": {"category": labels}, "_type": "Sequence"}}
    rows = [
        {"image": {"bytes": b"one", "path": "x/a.png"}, "label": 1, "caption": ["A pup", "Asleep"]},
        {"image": {"bytes": b"two", "path": None}, "label": -1, "objects": {"category": [0]}},
    ]
    rows = [{"objects": None, "caption": None, "maker": "a camera", "year": 1999} | r for r in rows]
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    (tmp_path / "data").mkdir()
    file = tmp_path / "data/train-00000-of-00001.parquet"
    parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=about), file, row_group_size=1)
    first, second = FolderSource(tmp_path).photos(notes := Notes())[0]
    assert (first.path.name, first.texts, first.year) == (
        "000000-a.png",
        ("A pup", "Asleep", "dog"),
        1999,
    )
    assert (second.texts, read_bytes(second.path)) == (("cat",), b"two")
    assert "maker of train-00000" in notes.notes[0]


@pytest.mark.parametrize(
    "row", [{"file_name": "a.jpg"}, {"image": {"bytes": None, "path": "/elsewhere/a.jpg"}}]
)
def test_a_parquet_table_about_loose_photos(tmp_path, row):
    (tmp_path / "a.jpg").touch()
    image = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
    schema = pyarrow.schema(
        {"file_name": pyarrow.string(), "image": image, "text": pyarrow.string()}
    )
    table = pyarrow.Table.from_pylist([row | {"text": "a dog"}], schema)
    parquet.write_table(table, tmp_path / "metadata.parquet")
    assert listed(tmp_path) == ({"a.jpg": ("a dog",)}, "")
