import numpy as np
import pytest
import torch
from drawings import STROKES, symbol
from notes import Notes
from PIL import Image, ImageDraw
from places import SHARED, needs_data

from sightlore import SightloreError, fewshot
from sightlore.shapes.fewshot.appearance import Specimen, Survey, kind_of
from sightlore.shapes.fewshot.embedding import straightened
from sightlore.shapes.fewshot.views import View


def sign(colour, light=1.0, seed=0):
    """A disc in a busy scene. Only its colour tells it from the others."""
    scene = np.random.default_rng(seed).integers(60, 200, (5, 5, 3), np.uint8)
    image = Image.fromarray(scene).resize((64, 64), Image.Resampling.BICUBIC)
    ImageDraw.Draw(image).circle((32, 32), 26, colour, "white", 3)
    return np.uint8(np.asarray(image) * light)


SIGNS = fewshot.Examples([sign("red"), sign("blue", seed=1)], ["red", "blue"])


def test_photos_go_to_siglip_however_dark(real_cache, tmp_path, monkeypatch):
    assert fewshot.fit(SIGNS, out=tmp_path).encoders.names == ["siglip"]
    model = fewshot.load(tmp_path)
    assert [model.predict(sign(name, 0.1, 5)).label for name in SIGNS.labels] == SIGNS.labels
    for refused in (lambda: model.export(tmp_path / "m.onnx"), lambda: model.find(sign("red"))):
        with pytest.raises(SightloreError, match=r"--encoder strokes|learn --boxes"):
            refused()
    monkeypatch.setenv("SIGHTLORE_SECOND_OPINION", "off")
    with pytest.raises(SightloreError, match="needs the SigLIP"):
        fewshot.load(tmp_path).predict(sign("red"))


def test_pen_strokes_need_no_download_and_photos_do_without(monkeypatch):
    def offline(*_):
        raise SightloreError("No connection.")

    monkeypatch.setattr("sightlore.pretrained.checkpoint.download", offline)
    drawings = fewshot.Examples([symbol(name) for name in STROKES], list(STROKES))
    for examples, note_count in ((drawings, 0), (SIGNS, 1)):
        assert fewshot.fit(examples, reporter=(notes := Notes())).encoders.names == ["strokes"]
        assert ["Cannot download" in note for note in notes.notes] == [True] * note_count
    with pytest.raises(SightloreError, match="Cannot download"):
        fewshot.fit(drawings, encoder="both")
    with pytest.raises(SightloreError, match="--encoder both"):
        fewshot.fit(drawings, encoder="siglip", steps=5)


@needs_data
@pytest.mark.parametrize(
    ("name", "kind"),
    [("homus", "strokes"), ("bpmn", "cuttings"), ("icons", "print"), ("gtsrb", "pictures")],
)
def test_no_real_symbol_is_blank_or_a_page_and_one_a_class_tells_the_kind(name, kind):
    examples = fewshot.read_examples(SHARED / "data/shapes/symbols" / name)
    specimens = [Specimen.of(image) for image in examples.images]
    first = dict(zip(examples.labels, specimens, strict=True))
    assert kind_of([each.kind for each in first.values()]) == kind
    assert not any(Survey(kind, None).is_page(each) for each in specimens)


@pytest.mark.parametrize("name", ["cross", "ladder", "triangle"])
def test_straightening_takes_out_a_slant(name):
    upright = symbol(name, size=(160, 100), box=(50, 20, 60))
    slanted = upright.transform(
        upright.size, Image.Transform.AFFINE, (1, 0.3, -15, 0, 1, 0), fillcolor="white"
    )
    views = torch.tensor(np.stack([View("drawing", 56)(i) for i in (upright, slanted)]))[:, None]
    before, after = (float(torch.dist(*pair, 1)) for pair in (views, straightened(views)))
    assert after < 0.6 * before
