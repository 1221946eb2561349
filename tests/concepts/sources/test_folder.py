import json
import os

import pytest
from PIL import Image

from sightlore import Reporter, SightloreError
from sightlore.concepts.sources.folder import FolderSource


def texts(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return {photo.name: photo.texts for photo in FolderSource(folder).photos(Reporter())[0]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.csv", 'file_name,text\nsub/é.jpg,"dog, ball"\n'),
        ("metadata.csv", "file_name,text\nsub/é.jpg,dog, ball\n"),
        ("metadata.csv", "\ufeffCaption;Image\r\n;\r\n\r\ndog, ball;sub\\é.jpg\r\n"),
        ("Metadata.CSV", "My photos\n\nid\tFile Name\tTEXT\n1\t./SUB/e\u0301.JPG\tdog, ball\n"),
        ("sub/metadata.csv", '"file_name","text"\n"é.jpg","dog, ball"'),
        ("metadata.jsonl", '{"file_name": "sub/é.jpg", "text": "dog, ball"}\n\n'),
        ("metadata.jsonl", '\ufeff{"image": "sub/é.jpg", "caption": ["dog, ball"]}\r\n'),
        ("sub/é.txt", "\ufeffdog, ball\r\n"),
        ("sub/é.jpg.txt", "dog, ball"),
        ("sub/é.txt", "dog, ball".encode("utf-16")),
        ("metadata.csv", 'file,tags,date\nsub/é.jpg,"dog, ball",1931\n'.encode("cp1252")),
        ("metadata.tsv", "path\tlabel\r\nsub/é\tdog, ball\r\n".encode("utf-16")),
        ("labels.csv", "sep=;\nimage_path;description\nC:\\old\\sub\\é.jpg;dog, ball"),
        ("labels.csv", ",id,Datei,keywords\n0,7,é.png,dog, ball"),
        ("out.csv", 'SourceFile,FileName,IPTC:Keywords\n./sub/é.jpg,é.jpg,"dog, ball"'),
        ("captions.txt", 'image,caption\né.jpg,"dog, ball"\n'),
        ("text/Flickr8k.token.txt", "é.jpg#0\tdog, ball\n"),
        ("results.csv", "image_name| comment_number| comment\né.jpg| 0| dog, ball\n"),
        ("list.txt", 'Our photos, 2024\n"dog, ball"\t"sub/é.jpg"\n'),
        ("list.txt", "sub/é.jpg dog, ball\n"),
        ("captions.json", '{"sub/é.jpg": "dog, ball"}'),
        ("all.json", '[{"image": "sub/é.jpg", "caption": "dog, ball"}]'),
        (
            "annotations/captions_val2017.json",
            '{"images": [{"id": 7, "file_name": "é.jpg"}], '
            '"annotations": [{"image_id": 7, "caption": "dog, ball"}]}',
        ),
    ],
)
def test_text_as_people_save_it(tmp_path, capsys, name, content):
    assert texts(tmp_path, {"sub/é.jpg": "", name: content}) == {"sub/é.jpg": ("dog, ball",)}
    assert capsys.readouterr().err == ""


def test_every_text_column_is_used_and_the_others_are_named(tmp_path, capsys):
    table = (
        "filename,caption,tags,tags,negative_prompt,label,width\na.jpg,A pup,dog,toy,cat,3,640\n"
    )
    assert texts(tmp_path, {"a.jpg": "", "metadata.csv": table}) == {
        "a.jpg": ("A pup", "dog", "toy")
    }
    err = capsys.readouterr().err
    assert "tags: 1 (negative_prompt of metadata.csv)" in err
    assert "no words: 1 (label of metadata.csv)" in err


@pytest.mark.parametrize("table", ["file_name\ndog/a.jpg\n", "file_name,width\ndog/a.jpg,9\n"])
def test_a_table_needs_no_text(tmp_path, table):
    assert "dog" in texts(tmp_path, {"dog/a.jpg": "", "metadata.csv": table})["dog/a.jpg"]


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("labels.csv", 'file,label\na.jpg,"dog', "line 2"),
        ("labels.csv", "file,label\nb.jpg,dog", "no row names a photo"),
        ("weather.csv", "day,rain\n1,2", "no column of file names"),
        ("audio/metadata.csv", "file_name,text\nx.wav,woof", "no row names a photo"),
        ("labels.xlsx", "PK", "save them as CSV"),
        ("b.txt", "a dog", "match no photo"),
        ("a.xmp", "<x:xmpmeta", "damaged"),
        ("a.jpg.json", "{", "damaged"),
        ("a.txt", "a" * 1_000_001, "larger than 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_other_files_are_named_and_end_no_run(tmp_path, capsys, name, content, why):
    assert texts(tmp_path, {"a.jpg": "", name: content}) == {"a.jpg": ("a",)}
    err = capsys.readouterr().err
    assert why in err
    assert name.split("/")[-1] in err


def test_dates_and_names_as_a_spreadsheet_saves_them(tmp_path, capsys):
    table = "file,date\na\xa0b.jpg,36175\nc.jpg,1/2/99"
    texts(tmp_path, {"a b.jpg": "", "c.jpg": "", "metadata.csv": table})
    assert [photo.year for photo in FolderSource(tmp_path).photos(Reporter())[0]] == [1999, None]
    assert "give no year" in capsys.readouterr().err


def test_a_row_is_not_given_to_a_namesake(tmp_path):
    files = dict.fromkeys(["0.jpg", "1.jpg", "train/2.jpg", "test/3.jpg", "007.jpg"], "")
    files["metadata.csv"] = (
        "file,text\n0,zero\nx/0.jpg,no\nx/1.jpg,no\ny/1.jpg,no\ntest/2.jpg,no\n7,seven"
    )
    files["train/metadata.csv"] = "file,text\n2.jpg,two\n3.jpg,no"
    found = texts(tmp_path, files)
    assert [found[name] for name in ("0.jpg", "train/2.jpg", "007.jpg")] == [
        ("zero",),
        ("two",),
        ("seven",),
    ]
    assert not any("no" in own for own in found.values())


LONG = "Screenshot_20240101-123456_Some Long App Name Here"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.JPG", "a.JPG.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        (
            "PXL_20240101_123456789.PORTRAIT.jpg",
            "PXL_20240101_123456789.PORTRAIT.jpg.supplement.json",
        ),
        (f"{LONG}.jpg", f"{LONG[:46]}.json"),
    ],
)
def test_google_takeouts_sidecars(tmp_path, photo, sidecar):
    record = {"title": photo, "description": "a dog", "photoTakenTime": {"timestamp": "1258375918"}}
    texts(tmp_path, {photo: "", sidecar: json.dumps(record)})
    (found,), _ = FolderSource(tmp_path).photos(Reporter())
    assert (found.texts[-1], found.year) == ("a dog", 2009)


def test_a_photo_managers_words_add_to_the_folders_name(tmp_path):
    xmp = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:Headline="beach"/></rdf:RDF>"""
    texts(tmp_path, {"dog/1.tif": "", "dog/1.XMP": xmp})
    Image.new("L", (1, 1)).save(tmp_path / "dog/1.tif", description="sunset")
    assert texts(tmp_path, {}) == {"dog/1.tif": ("dog", "1", "beach", "sunset")}


def test_a_link_beside_its_target_adds_its_name(tmp_path):
    texts(tmp_path, {"dog/1.jpg": ""})
    for link, target in {"best": "dog", "dog/again": ".."}.items():
        (tmp_path / link).symlink_to(target)
    assert texts(tmp_path, {}) == {"dog/1.jpg": ("dog", "1", "best")}


def test_a_closed_folder_is_named_and_ends_no_run(tmp_path, capsys, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("lost+found"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert texts(tmp_path, {"a.jpg": "", "lost+found/b.jpg": ""}).keys() == {"a.jpg"}
    assert "lost+found" in capsys.readouterr().err


def test_names_are_text_only_for_photos_with_no_other(tmp_path):
    files = {"dog/black/FastRun.JPG": "", "dog/a.png": "", "dog/a.txt": "a cat", "._a.jpg": ""}
    found = texts(tmp_path, files)
    assert found.keys() == {"dog/a.png", "dog/black/FastRun.JPG"}
    assert found["dog/a.png"] == ("a cat",)
    assert {"black dog", "Fast Run"} <= set(found["dog/black/FastRun.JPG"])


def test_rows_for_missing_or_outside_photos_are_counted(tmp_path, capsys):
    (tmp_path / "secret.jpg").touch()
    table = "file_name,text\na.jpg,one\na.jpg,two\ngone.jpg,x\n../secret.jpg,x\n"
    assert texts(tmp_path / "in", {"a.jpg": "", "metadata.csv": table}) == {"a.jpg": ("one", "two")}
    err = capsys.readouterr().err
    assert "passed over 1 of 4 rows" in err
    assert "refused 1 of 4 rows whose path leads outside" in err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metadata.csv", "one,two\na,dog\n", "no column of file names"),
        ("metadata.csv", 'file_name,text\na.jpg,"dog\nb.jpg,cat\n', "line 2"),
        ("metadata.csv", "file_name,text\nb,dog\n", "no row names a photo"),
        ("metadata.jsonl", '{"file_name": "a.jpg", "text": "x"}\n{oops', "line 2"),
    ],
)
def test_bad_metadata_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(SightloreError, match=message):
        texts(tmp_path, {"a.jpg": "", name: content})
