"""Every parser gives a usable result or a `SightloreError`, whatever it is given."""

import io
import json
import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import sightlore
from sightlore import Reporter, SightloreError
from sightlore.concepts.datasets.reading import read_ground_truth
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.text.ngrams import read_phrases
from sightlore.concepts.text.words import Term
from sightlore.media.images import open_picture
from sightlore.shapes.rooms.grammar import good_room
from sightlore.shapes.rooms.room import read_room
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.recording import Recording, read_recording

QUIET, MANY = Reporter(quiet=True), settings(max_examples=300)
ODD = st.sampled_from([10**400, -1, 0, 1e308, "", "1", "\0", "\ud800", "a" * 300, "../a.jpg"])
JSON = st.recursive(
    ODD | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=5,
)
SCRAPS = st.binary(max_size=4) | st.sampled_from(
    [b"nan", b"1e999", b"9" * 5000, b"-", b"\t", b",", b"\n", b"\r", b'"', b"=>", b"_", b"[" * 5000]
)


def with_one_value_changed(value):
    if not (isinstance(value, dict | list) and value):
        return JSON

    def change(key):
        def put(new):
            copy = value.copy()
            copy[key] = new
            return copy

        return with_one_value_changed(value[key]).map(put)

    keys = list(value) if isinstance(value, dict) else range(len(value))
    deeper = st.sampled_from(keys).flatmap(change)
    return st.integers(0, 5).flatmap(lambda roll: deeper if roll else JSON)


def spliced(content):
    def apply(edits):
        result = content
        for at, length, scrap in edits:
            result = result[:at] + scrap + result[at + length :]
        return result

    edit = st.tuples(st.integers(0, len(content)), st.integers(0, 6), SCRAPS)
    return st.lists(edit, max_size=3).map(apply)


def damaged_json(value):
    text = json.dumps(value)
    changed = with_one_value_changed(json.loads(text)).map(lambda new: json.dumps(new).encode())
    return changed | spliced(text.encode())


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Writes a file beside `a.jpg`, in a folder for that file alone."""
    root = tmp_path_factory.mktemp("fuzz")

    def write(name, content):
        (root / name).mkdir(exist_ok=True)
        (root / name / "a.jpg").touch()
        (root / name / name).write_bytes(content)
        return root / name / name

    return write


NGRAMS = b"black_ADJ dog_NOUN\t1900,300,1\t1950,20,2\ndog=>wild\t1990\t500\t3\nred dog,900\n"


@MANY
@given(spliced(NGRAMS))
def test_ngram_lines(place, content):
    file, term = place("ngrams.txt", content), Term.parse("dog")
    with suppress(SightloreError):
        assert all("dog" in phrase.text for phrase in read_phrases([file], [term], QUIET)[term])
        for history in sightlore.timeline("dog", ngrams=file).phrases:
            assert all(0 <= share <= 1 for share in history.shares)


COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}],
    "categories": [{"id": 2, "name": "dog"}],
    "annotations": [{"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "iscrowd": 0}],
}
VOC = b"""<?xml version="1.0" encoding="utf-8"?><annotation><filename>a.jpg</filename><object>
<name>dog</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox>
</object></annotation>"""


@MANY
@given(damaged_json(COCO), spliced(VOC))
def test_annotations(place, coco, voc):
    for path in (place("coco.json", coco), place("b.xml", voc).parent):
        with suppress(SightloreError):
            for photo, boxes in read_ground_truth(path).items():
                assert photo.name == "a.jpg"
                assert all(math.isfinite(side) for box in boxes for side in box.xyxy)


@MANY
@given(
    spliced(b'file_name;text;date\r\na.jpg;"a dog";1931-05-02\r\n'),
    damaged_json({"file_name": "a.jpg", "text": ["a dog"], "year": 1931}),
)
def test_metadata(place, table, record):
    for file in (place("metadata.csv", table), place("metadata.jsonl", record)):
        with suppress(SightloreError):
            ((photo,), _) = FolderSource(file.parent).photos(QUIET)
            assert all(isinstance(text, str) for text in photo.texts)
            assert photo.year is None or 1800 < photo.year < 2100


@MANY
@given(damaged_json(good_room("office", np.random.default_rng(0)).to_json()))
def test_rooms(place, content):
    with suppress(SightloreError):
        room = read_room(place("room.json", content))
        assert math.isfinite(room.clash(0))


LAYOUTS = np.stack(generate_solution(rng := np.random.default_rng(0)).trace("disorder", rng)[-2:])


@MANY
@given(damaged_json(Recording("cat", LAYOUTS[-1], LAYOUTS).to_json()))
def test_recordings(place, content):
    with suppress(SightloreError):
        recording = read_recording(place("recording.json", content))
        assert read_recording(place("again.json", recording.to_bytes())).name == recording.name
        assert sorted(recording.solution().order) == list(range(7))


def saved(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x8769] = 6, {0x9003: "1999:01:01 00:00:00"}
    Image.linear_gradient("L").resize((16, 8)).save(content := io.BytesIO(), kind, exif=exif)
    return content.getvalue()


@MANY
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]).map(saved).flatmap(spliced))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_images(content):
    with suppress(SightloreError):
        assert open_picture(content, at_least=4).pixels.mode == "RGB"
