import io
import pickle
import sys
from itertools import count, islice

import numpy as np
import pytest
from clips import scene, traffic
from PIL import Image, ImageSequence

from sightlore import SightloreError
from sightlore.concepts.features.extraction import MAX_STREAMS


def boxes(detections):
    return sorted((d.concept, d.score, d.box) for d in detections)


def test_an_image_gives_the_same_in_every_form(model, tmp_path):
    pixels = scene(0.7)
    Image.fromarray(pixels).save(file := tmp_path / "a.png")
    wanted = boxes(model.detect(file))
    forms = [
        pixels,
        pixels / 255,
        pixels.astype(int),
        pixels.astype(np.uint16) * 257,
        np.dstack([pixels, np.full(pixels.shape[:2], 255)]),
        np.dstack([pixels / 255, np.ones(pixels.shape[:2])]),
        pixels[None],
        bytearray(file.read_bytes()),
        io.BytesIO(file.read_bytes()),
        np.array([str(file)]),
        {file},
    ]
    assert len(wanted) == 2 and [boxes(model.detect(form)) for form in forms] == [wanted] * 11
    assert boxes(model.detect(pixels[..., ::-1], channels="bgr")) == wanted
    assert model.detect(pixels[..., 0]) == []


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (None, {}, "Cannot use None as an image"),
        ((True, np.zeros((9, 9, 3))), {}, "Cannot use a bool"),
        (np.zeros((3, 9, 9)), {}, "Move its channels last"),
        (np.zeros((0, 9, 3)), {}, "holds no pixels"),
        (np.zeros((9, 9)), {"channels": "hsv"}, "Use one of rgb, bgr"),
        (iter([]), {}, "No photo was given"),
    ],
)
def test_what_is_no_image(model, image, options, message):
    with pytest.raises(SightloreError, match=message):
        model.detect(image, **options)


def test_an_endless_iterator_with_one_buffer(model):
    taken, buffer = [], scene(0)

    def camera():
        for k in count():
            taken.append(k)
            buffer[:] = scene(k / 10)
            yield b"damaged" if k == 1 else buffer

    results = model.detect_each(camera())
    assert not taken
    first = [(r.number, min(round(d.box[0]) for d in r.detections)) for r in islice(results, 3)]
    assert first == [(0, 0), (2, 24), (3, 36)] and len(taken) <= MAX_STREAMS


def test_an_animations_frames_are_tracked(model):
    first, *rest = (Image.fromarray(scene(k / 10)) for k in range(20))
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
    assert model.detect(ImageSequence.Iterator(Image.open(file)), track=True).counts == {"dog": 3}


def test_a_videos_results_convert(model, tmp_path):
    pytest.importorskip("pandas")
    pytest.importorskip("supervision")
    found = model.detect(clip := traffic(tmp_path / "a.avi"), track=True, duration=1)
    table = found.to_pandas()
    assert table.groupby("track")["frame"].apply(list).tolist() == [list(range(4, 20, 2))] * 2
    assert (set(table["file"]), table["seconds"].max()) == ({str(clip)}, 0.9)
    assert table.equals(model.detect_each(clip, track=True, duration=1).to_pandas())
    assert found.to_pandas("counts")["dog"].tolist() == [2]
    assert pickle.loads(pickle.dumps(found)) == list(found)

    converted = found.to_supervision()
    assert np.allclose(converted.xyxy, table[["x0", "y0", "x1", "y1"]])
    assert converted.tracker_id.tolist() == table["track"].fillna(-1).tolist()
    assert converted["frame"].tolist() == table["frame"].tolist()
    (empty,) = model.detect_each(scene(9))
    assert (len(empty.to_supervision()), empty.to_pandas().shape) == (0, (0, 12))

    model.detect_each([scene(0), scene(9)]).to_csv(tmp_path / "a.csv", "counts")
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["file,frame,seconds,dog", ",0,,2", ",1,,0"]


def test_a_missing_library_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "supervision", None)
    with pytest.raises(SightloreError, match="pip install supervision"):
        model.detect(scene(0)).to_supervision()


def test_a_notebook_shows_photos_and_keeps_names_as_text(model, tmp_path):
    Image.fromarray(scene(0)).save(file := tmp_path / "<b>.png")
    for shown in (model.detect(file), next(model.detect_each(file))):
        html = shown._repr_html_()
        assert (html.count("<img"), html.count("&lt;b&gt;.png"), "<b>" in html) == (1, 2, False)
    assert model.detect([scene(0)] * 12)._repr_html_().count("<img") == 4
    assert "Nothing found" in model.detect(scene(9))._repr_html_()
    assert repr(model).startswith(
        f"Model at {model.path}\n  dog: {model.concepts[0].photos} photos"
    )
    assert model.concepts[0].variants[1].name in model._repr_html_()
