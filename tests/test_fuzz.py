"""Every parser gives a usable result or a `SightloreError`, whatever it is given.

Refusing everything would satisfy that, so each must also read its seed, and harmless changes of it.
"""

import io
import json
import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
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
BOM = b"\xef\xbb\xbf"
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


def restyled(content):
    """The same text, as other editors and systems save it."""
    styles = st.tuples(
        st.sampled_from([b"", BOM]), st.sampled_from([b"\n", b"\r\n"]), st.booleans()
    )
    lines = content.splitlines()
    return styles.map(lambda style: style[0] + style[1].join(lines + [b""] * style[2]))


@st.composite
def harmless_json(draw, value, indents=(None, 0, 2)):
    """With its keys in any order, an unknown one, and other spacing."""
    rng = draw(st.randoms(use_true_random=True))

    def shuffled(each):
        if isinstance(each, dict):
            return {key: shuffled(each[key]) for key in rng.sample(list(each), len(each))}
        return list(map(shuffled, each)) if isinstance(each, list | tuple) else each

    extra = draw(st.dictionaries(st.just("checked"), st.text(max_size=4) | st.integers()))
    text = json.dumps(shuffled(value | extra), indent=draw(st.sampled_from(indents)))
    return draw(restyled(text.encode()))


def as_json(value):
    return json.dumps(value).encode()


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Writes a file beside `a.jpg`, in a folder for that file alone."""
    root = tmp_path_factory.mktemp("fuzz")

    def write(name, content):
        (root / name).mkdir(exist_ok=True)
        Image.new("RGB", (9, 9)).save(root / name / "a.jpg")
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


@given(
    st.permutations([*NGRAMS.splitlines(), b"black cat\t1900\t999\t1"])
    .map(b"\n".join)
    .flatmap(restyled)
)
@example(NGRAMS)
def test_whole_ngram_lines_are_read(place, content):
    file, term = place("ngrams.txt", content), Term.parse("dog")
    phrases = read_phrases([file], [term], QUIET)[term]
    assert [phrase.text for phrase in phrases] == ["red dog", "wild dog", "black dog"]
    counts = {each.phrase: each.count for each in sightlore.timeline("dog", ngrams=file).phrases}
    assert counts == {"black dog": 320, "wild dog": 500}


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


@given(
    harmless_json(COCO),
    st.sampled_from([b"", b"<!-- checked -->", b"<pose>Left</pose>", b"<difficult>0</difficult>"])
    .map(lambda extra: VOC.replace(b"<name>dog", extra + b"<name> dog\n"))
    .flatmap(restyled),
)
@example(as_json(COCO), VOC)
def test_whole_annotations_are_read(place, coco, voc):
    paths = place("coco.json", coco), place("b.xml", voc).parent
    for path, xyxy in zip(paths, [(1, 2, 4, 6), (0, 1, 3, 4)], strict=True):
        ((photo, (box,)),) = read_ground_truth(path).items()
        assert (photo.name, box.label, box.xyxy, box.difficult) == ("a.jpg", "dog", xyxy, False)


TABLE = b'file_name;text;date\r\na.jpg;"a dog";1931-05-02\r\n'
RECORD = {"file_name": "a.jpg", "text": ["a dog"], "year": 1931}


@MANY
@given(spliced(TABLE), damaged_json(RECORD))
def test_metadata(place, table, record):
    for file in (place("metadata.csv", table), place("metadata.jsonl", record)):
        with suppress(SightloreError):
            ((photo,), _) = FolderSource(file.parent).photos(QUIET)
            assert all(isinstance(text, str) for text in photo.texts)
            assert photo.year is None or 1800 < photo.year < 2100


@st.composite
def harmless_tables(draw):
    order, delimiter = draw(st.permutations(range(3))), draw(st.sampled_from([b",", b";", b"\t"]))
    rows = [line.split(b";") for line in TABLE.splitlines()]
    return draw(restyled(b"\n".join(delimiter.join(row[k] for k in order) for row in rows)))


@given(harmless_tables(), harmless_json(RECORD, indents=[None]))
@example(TABLE, as_json(RECORD))
def test_whole_metadata_is_read(place, table, record):
    for file in (place("metadata.csv", table), place("metadata.jsonl", record)):
        ((photo,), _) = FolderSource(file.parent).photos(QUIET)
        assert (photo.name, photo.texts, photo.year) == ("a.jpg", ("a dog",), 1931)


ROOM = good_room("office", np.random.default_rng(0))


@MANY
@given(damaged_json(ROOM.to_json()))
def test_rooms(place, content):
    with suppress(SightloreError):
        room = read_room(place("room.json", content))
        assert math.isfinite(room.clash(0))


@given(harmless_json(ROOM.to_json()))
@example(as_json(ROOM.to_json()))
def test_a_whole_room_is_read(place, content):
    assert read_room(place("room.json", content)) == ROOM


LAYOUTS = np.stack(generate_solution(rng := np.random.default_rng(0)).trace("disorder", rng)[-2:])
RECORDING = Recording("cat", LAYOUTS[-1], LAYOUTS).to_json()


@MANY
@given(damaged_json(RECORDING))
def test_recordings(place, content):
    with suppress(SightloreError):
        recording = read_recording(place("recording.json", content))
        assert read_recording(place("again.json", recording.to_bytes())).name == recording.name
        assert sorted(recording.solution().order) == list(range(7))


@given(harmless_json(RECORDING))
@example(as_json(RECORDING))
def test_a_whole_recording_is_read(place, content):
    recording = read_recording(place("recording.json", content))
    assert (recording.name, recording.solved) == ("cat", True)
    assert recording.snapshots == pytest.approx(LAYOUTS, abs=1e-4)
    assert recording.target == pytest.approx(LAYOUTS[-1], abs=1e-4)


KINDS = ["JPEG", "PNG", "WEBP", "GIF"]


def saved(kind):
    exif = Image.Exif()
    exif[0x0112], exif[0x8769] = 6, {0x9003: "1999:01:01 00:00:00"}
    Image.linear_gradient("L").resize((16, 8)).save(content := io.BytesIO(), kind, exif=exif)
    return content.getvalue()


@MANY
@given(st.sampled_from(KINDS).map(saved).flatmap(spliced))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_images(content):
    with suppress(SightloreError):
        assert open_picture(content, at_least=4).pixels.mode == "RGB"


@pytest.mark.parametrize("kind", KINDS)
@given(trailer=st.binary(max_size=8))
@example(trailer=b"")
def test_a_whole_image_is_read_upright(kind, trailer):
    picture = open_picture(saved(kind) + trailer, at_least=16)
    gradient = np.asarray(Image.linear_gradient("L").resize((16, 8)))
    upright = gradient if kind == "GIF" else np.rot90(gradient, -1)  # a GIF has no EXIF
    assert np.asarray(picture.pixels)[..., 0] == pytest.approx(upright.astype(float), abs=8)
