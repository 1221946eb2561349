import io
import json
import shutil

import numpy as np
import onnxruntime
import pytest
from drawings import STROKES, class_folders, symbol
from notes import Notes
from PIL import Image, ImageDraw
from places import SHARED, needs_data

from sightlore import Reporter, SightloreError, fewshot
from sightlore.cli import main

QUIET = Reporter(quiet=True)


@pytest.fixture(scope="module")
def recogniser(tmp_path_factory):
    return fewshot.fit(class_folders(tmp_path_factory.mktemp("examples")))


def photographed(name):
    page = np.float32(symbol(name, 5, (1200, 900), (600, 150, 420), 7, ink=(40, 40, 110)))
    y, x = np.mgrid[:900, :1200]
    light = (0.9 - 0.3 * x / 1200 - 0.25 * ((y - 300) / 900) ** 2)[..., None] * (1, 0.95, 0.85)
    grainy = page * light + np.random.default_rng(0).normal(0, 4, page.shape)
    Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(jpeg := io.BytesIO(), "JPEG")
    return Image.open(jpeg)


def dusty(name):
    scan = symbol(name, 5, (900, 1200), (100, 700, 300), 9)
    for spot in ((800, 60), (450, 1150)):
        ImageDraw.Draw(scan).circle(spot, 1, "black")
    return scan


def bordered(name):
    scan = symbol(name, 5, (600, 800), (300, 400, 200), 6)
    ImageDraw.Draw(scan).rectangle((0, 0, 8, 800), "black")
    return scan


@pytest.mark.parametrize(
    "drawn",
    [
        photographed,
        dusty,
        bordered,
        lambda name: symbol(name, 5, ink="white", ground="navy"),
        lambda name: symbol(name, 5, ink="black", ground=(0, 0, 0, 0), mode="RGBA"),
        lambda name: symbol(name, 5, ink="white", ground=(0, 0, 0, 0), mode="RGBA"),
        lambda name: symbol(name, 5, (24, 24), (3, 3, 18), 2),
        lambda name: symbol(name, 5, (3000, 2000), (1500, 400, 1300), 4),
        lambda name: np.float32(symbol(name, 5, mode="L", pen=9)) / 255,
    ],
)
def test_one_example_serves_however_the_symbol_is_saved(recogniser, drawn):
    assert [recogniser.predict(drawn(name)).label for name in STROKES] == list(STROKES)


def test_a_link_to_a_class_and_a_broken_file_end_no_run(tmp_path, capsys):
    folder = class_folders(tmp_path)
    (folder / "0 latest").symlink_to("zed")
    own = fewshot.fit(folder)
    assert sorted(own.classes) == sorted(STROKES)
    (folder / "zed/broken.png").touch()
    assert {each.label for each in own.predict_each(folder / "zed")} == {"zed"}
    assert "broken.png, unreadable" in capsys.readouterr().err


def test_none_of_these_is_opt_in(recogniser):
    ring = Image.new("L", (100, 100), 255)
    for radius in (12, 35):
        ImageDraw.Draw(ring).circle((50, 50), radius, None, 0, 3)
    assert recogniser.predict(ring).label in STROKES
    assert recogniser.predict(ring, reject=True).label is None
    assert recogniser.predict(symbol("zed", 7), reject=True).label == "zed"


def test_commands_fit_add_predict_and_evaluate(tmp_path, capsys):
    def run(*arguments):
        assert main(["fewshot", *map(str, arguments), "--json"]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    examples, model = (
        class_folders(tmp_path / "examples", ["zed", "cross", "hook"], 3),
        tmp_path / "m",
    )
    symbol("cross", 9).save(examples / "zed/misfiled.png")
    (fitted,) = run("fit", examples, "--out", model)
    assert fitted["left_out"]["accuracy"] == 0.9
    assert fitted["left_out"]["confusions"] == [{"true": "zed", "predicted": "cross", "count": 1}]
    for _ in range(2):
        (added,) = run("add", model, class_folders(tmp_path / "more", ["wave"]))
    assert added["classes"] == ["cross", "hook", "wave", "zed"]
    assert len(fewshot.load(model).labels) == 11

    shutil.rmtree(examples)
    tests = class_folders(tmp_path / "tests", added["classes"], 2, seed=20)
    together = run("predict", model, tests)
    assert [row["label"] for row in together] == np.repeat(added["classes"], 2).tolist()
    assert run("predict", model, together[3]["file"]) == [together[3]]
    assert run("evaluate", model, tests)[0]["accuracy"] == 1


def test_the_onnx_export_gives_the_same_chances(recogniser, tmp_path):
    session = onnxruntime.InferenceSession(recogniser.export(tmp_path / "m.onnx"))
    images = [symbol(name, 3) for name in ("zed", "hook", "wave")]
    (probabilities,) = session.run(
        None, {"images": np.stack([recogniser.view(i)[None] for i in images])}
    )
    assert probabilities == pytest.approx(
        np.stack([recogniser.probabilities(i) for i in images]), abs=1e-4
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == recogniser.classes


@pytest.mark.parametrize(("network", "side"), [("resnet18", 224), ("efficientnet-b0", 64)])
def test_the_large_networks_train_on_outlines_and_predict(tmp_path, monkeypatch, network, side):
    monkeypatch.setattr("sightlore.shapes.fewshot.fitting.BATCH", 4)
    examples = class_folders(tmp_path / "examples", ["zed", "wave"], 3)
    model = fewshot.fit(
        examples,
        out=tmp_path / "m",
        network=network,
        side=side,
        steps=2,
        view="edges",
        reporter=QUIET,
    )
    assert model.report.images == 2  # only what training never saw
    stored, image = fewshot.load(tmp_path / "m"), examples / "zed/0.png"
    assert stored.probabilities(image) == pytest.approx(model.probabilities(image), abs=1e-4)
    assert (
        sum(p.numel() for p in model.encoders.strokes.parameters()) // 10**5
        == {224: 111, 64: 40}[side]
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: (root / "empty").mkdir(), "empty has no images"),
        (lambda root: Image.new("RGBA", (9, 9)).save(root / "zed/0.png"), r"0\.png: it is blank"),
        (lambda root: shutil.rmtree(root / "zed"), "only one class"),
        (lambda root: symbol("zed").save(root / "x.png"), r"x\.png is in no class"),
    ],
)
def test_bad_examples_are_named(tmp_path, spoil, message):
    spoil(class_folders(tmp_path, ["zed", "wave"]))
    with pytest.raises(SightloreError, match=message):
        fewshot.fit(tmp_path)


def test_a_blank_example_is_named_and_ends_neither_fit_nor_evaluate(tmp_path):
    Image.new("L", (40, 40), 200).save(class_folders(tmp_path, ["zed", "wave"]) / "zed/x.png")
    model = fewshot.fit(tmp_path, reporter=(notes := Notes()))
    assert model.labels == ["wave", "zed"] and model.evaluate(tmp_path).images == 2
    assert [note.count("x.png, unreadable: it is blank") for note in notes.notes] == [1, 1]


@pytest.mark.parametrize("layout", ["{split}/{name}", "{name}/{split}"])
def test_splits_are_not_classes(tmp_path, layout):
    for split, count in (("train", 1), ("Valid", 3), ("test", 2)):
        for name in ("zed", "wave"):
            (folder := tmp_path / layout.format(split=split, name=name)).mkdir(parents=True)
            for k in range(count):
                symbol(name, 10 * count + k).save(folder / f"{k}.png")
    model = fewshot.fit(tmp_path, reporter=(notes := Notes()))
    assert model.labels == ["wave", "zed"] and "Using train, and not Valid, test" in notes.notes[0]
    assert (model.evaluate(tmp_path).images, model.evaluate(tmp_path).accuracy) == (4, 1)


def test_classes_may_be_named_like_splits(tmp_path):
    for name, folder in (("zed", "train"), ("wave", "test")):
        (class_folders(tmp_path, [name]) / name).rename(tmp_path / folder)
    assert fewshot.fit(tmp_path).classes == ["test", "train"]


def test_a_page_is_rejected_and_predict_points_to_find(recogniser, tmp_path, run):
    page = Image.new("RGB", (900, 700), "white")
    for k in range(12):
        page.paste(symbol(list(STROKES)[k % 6], k), (30 + 230 * (k % 4), 40 + 250 * (k // 4)))
    page.save(tmp_path / "page.png")
    model = recogniser.save(tmp_path / "model").path
    _, out, errors = run("fewshot", "predict", model, tmp_path / "page.png", "--json")
    assert json.loads(out)["page"] and json.loads(out)["confidence"] < 0.2
    assert "fewshot find" in errors
    assert recogniser.predict(page, reject=True).label is None
    assert not recogniser.predict(photographed("ladder")).page


def test_the_user_sets_the_bar(recogniser):
    assert recogniser.threshold(0.99) < recogniser.threshold() < recogniser.threshold(0.5)
    assert recogniser.predict(symbol("zed", 7), keep=0.9).label == "zed"
    with pytest.raises(SightloreError, match="Give keep as a number"):
        recogniser.predict(symbol("zed"), keep=90)


@needs_data
def test_nine_in_ten_known_music_symbols_are_kept():
    homus = fewshot.read_examples(SHARED / "data/shapes/symbols/homus").only(range(7 * 16))
    model = fewshot.fit(homus.only([k for k in range(7 * 16) if k % 7 < 5]))
    new = [image for k, image in enumerate(homus.images) if k % 7 >= 5]
    assert model.encoders.names == ["strokes"]
    assert np.mean([model.predict(image, reject=True).label is not None for image in new]) >= 0.9
