import csv
import io
import json
import shutil
import sqlite3
import tarfile

import pyarrow
import pytest
from pyarrow import parquet

import sightlore
from sightlore import SightloreError
from sightlore.concepts.features.index import FILE


def learned(source, out, **options):
    (concept,) = sightlore.learn("dog", source=source, out=out, **options).concepts
    return [(v.name, [(e.box, e.score) for e in v.examples]) for v in concept.variants]


def as_img2dataset(photos, folder, layout):
    """Two shards, with the side files and a failed download, as that tool leaves them."""
    with (photos / "metadata.csv").open() as file:
        rows = list(csv.DictReader(file))
    for shard, some in enumerate([rows[:80], rows[80:]]):
        stem, files, table = f"{shard:05}", {}, []
        for k, row in enumerate(some):
            key, image = f"{stem}{k:04}", (photos / row["file_name"]).read_bytes()
            files |= {f"{key}.png": image, f"{key}.txt": row["text"].encode(), f"{key}.json": b"{}"}
            table.append({"key": key, "caption": row["text"], "status": "success", "png": image})
        table.append({"key": f"{stem}9999", "caption": "dog", "status": "failed_to_download"})
        columns = pyarrow.Table.from_pylist(table)
        folder.mkdir(exist_ok=True)
        (folder / f"{stem}_stats.json").write_text("{}")
        kept = columns if layout == "parquet" else columns.drop_columns("png")
        parquet.write_table(kept, folder / f"{stem}.parquet", row_group_size=25)
        if layout == "files":
            (folder / stem).mkdir()
            for name, content in files.items():
                (folder / stem / name).write_bytes(content)
        elif layout == "webdataset":
            write_tar(folder / f"{stem}.tar", files)
    return folder


def write_tar(path, files):
    with tarfile.open(path, "w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


@pytest.mark.parametrize("layout", ["files", "webdataset", "parquet"])
def test_each_layout_gives_the_same_model_in_place(encoder, photos, tmp_path, layout):
    shards = as_img2dataset(photos, tmp_path / "shards", layout)
    before, wanted = sorted(shards.rglob("*")), learned(photos, tmp_path / "model")
    sightlore.clear_cache()
    assert sightlore.index(shards, out=tmp_path / "index").photos == 150
    encoded = encoder.encoded
    assert learned(tmp_path / "index", tmp_path / "model") == wanted
    assert "data:image/jpeg" in (tmp_path / "model/atlas.html").read_text("utf-8")
    assert (
        len(list(sightlore.export(tmp_path / "model", "voc", tmp_path / "voc").glob("JPEG*/*")))
        == 150
    )
    assert encoder.encoded == encoded
    assert learned(shards, tmp_path / "model") == wanted
    assert sorted(shards.rglob("*")) == before


def test_only_new_and_edited_photos_are_encoded(run, encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")

    def index():
        made = json.loads(run("index", folder, "--json")[1])
        return made["photos"], made["encoded"]

    assert [index(), index()] == [(150, 150), (150, 0)]
    (folder / "IMG_0002.png").rename(folder / "renamed.png")
    (folder / "IMG_0004.png").unlink()
    edited = sightlore.draw(folder / "IMG_0006.png", []).rotate(180)
    edited.save(folder / "IMG_0006.png")
    assert index() == (149, 1)

    edited.rotate(90).save(folder / "IMG_0006.png")
    learned(folder, tmp_path / "model")
    assert encoder.encoded == 152


def test_an_index_serves_with_its_photos_gone_and_keeps_its_speed(encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    sightlore.index(folder, out=tmp_path / "index", fast=True)
    shutil.rmtree(folder)
    model = sightlore.learn("dog", source=tmp_path / "index", out=tmp_path / "model")
    assert model.fast
    assert sightlore.revise(model.path, exclude="white dog").fast
    assert model.detect(photos / "IMG_0001.png")


def test_a_large_index_is_sampled_with_the_named_photos_first(
    encoder, photos, tmp_path, monkeypatch
):
    monkeypatch.setattr("sightlore.concepts.training.selection.SHORTEST_LIST", 0)
    sightlore.index(photos, out=tmp_path / "index")
    model = sightlore.learn("cat", source=tmp_path / "index", out=tmp_path / "m", max_photos=50)
    assert model.concepts[0].photos == 19


def test_damage_is_made_good_or_named(encoder, photos, tmp_path):
    made, wanted = sightlore.index(photos), learned(photos, tmp_path / "model")
    with sqlite3.connect(made.path / FILE) as database:
        database.execute("update looks set sighting = x'00' where rowid = 3")
    assert learned(photos, tmp_path / "model") == wanted
    assert encoder.encoded == 151

    (made.path / FILE).write_bytes(b"oops" * 2000)
    with pytest.raises(SightloreError, match="damaged"):
        learned(made.path, tmp_path / "model")
    assert learned(photos, tmp_path / "model") == wanted
    assert sightlore.index(photos).encoded == 150


def test_other_folders_and_other_indexes_are_left_alone(encoder, photos, tmp_path):
    sightlore.index(photos, out=tmp_path / "index")
    with pytest.raises(SightloreError, match="left alone"):
        sightlore.index(photos, out=tmp_path)
    with pytest.raises(SightloreError, match="is an index of"):
        sightlore.index(photos, out=tmp_path / "index", fast=True)
    with pytest.raises(SightloreError, match="another encoder or speed"):
        learned(tmp_path / "index", tmp_path / "model", fast=True)


def test_a_damaged_shard_is_named_and_no_member_leads_outside(encoder, photos, tmp_path, capsys):
    image = (photos / "IMG_0001.png").read_bytes()
    write_tar(tmp_path / "0.tar", dict.fromkeys(["./a.png", "../b.png", "/c.png"], image))
    (tmp_path / "1.tar").write_bytes((tmp_path / "0.tar").read_bytes()[:700])
    assert sightlore.index(tmp_path).photos == 1
    assert "1.tar is damaged" in capsys.readouterr().err


def test_regions_of_another_recipe_are_not_used(encoder, photos, tmp_path, capsys):
    index = sightlore.index(photos, out=tmp_path / "index").path
    encoder.recipe, encoder.cache_key = 2, "blocks-1-2"
    learned(index, tmp_path / "model")
    assert "Run `sightlore index` again" in capsys.readouterr().err
    assert encoder.encoded == 300

    assert sightlore.index(photos, out=index).encoded == 150
    sightlore.clear_cache()
    learned(index, tmp_path / "model")
    assert "Run `sightlore index` again" not in capsys.readouterr().err
    assert encoder.encoded == 300
