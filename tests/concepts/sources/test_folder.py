import pytest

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
    ],
)
def test_text_as_people_save_it(tmp_path, name, content):
    assert texts(tmp_path, {"sub/é.jpg": "", name: content}) == {"sub/é.jpg": ("dog, ball",)}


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
        ("metadata.csv", "path,label\na.jpg,dog\n", "needs a header"),
        ("metadata.csv", 'file_name,text\na.jpg,"dog\nb.jpg,cat\n', "line 2"),
        ("metadata.csv", "file_name,text\na.jpg,café\n".encode("cp1252"), "not UTF-8"),
        ("metadata.csv", "file_name,text\na,dog\n", "No row"),
        ("metadata.jsonl", '{"file_name": "a.jpg", "text": "x"}\n{oops', "line 2"),
    ],
)
def test_bad_metadata_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(SightloreError, match=message):
        texts(tmp_path, {"a.jpg": "", name: content})
