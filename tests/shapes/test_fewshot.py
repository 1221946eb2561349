import gzip
import io
import json
import shutil
import struct
import zipfile

import numpy as np
import onnxruntime
import pytest
import torch
from drawings import STROKES, class_folders, symbol
from PIL import Image, ImageDraw
from scipy.io import savemat
from sklearn.model_selection import cross_val_score

from sightlore import Reporter, SightloreError, fewshot
from sightlore.cli import main
from sightlore.shapes.fewshot.matching import left_out_likeness, prototypes
from sightlore.shapes.fewshot.methods import METHODS
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.ink import read_ink
from sightlore.shapes.networks import build
from sightlore.shapes.networks.weights import SHIPPED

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


def test_an_icon_that_reaches_its_edges_is_not_taken_for_rough_paper():
    icon = Image.new("RGB", (64, 64), "white")
    for k, colour in enumerate(["navy", "gold", "black", "red"] * 2):
        ImageDraw.Draw(icon).rectangle(
            (8 * k, 12 * (k in (0, 7)), 8 * k + 7, 63 - 12 * (k in (0, 7))), colour
        )
    assert np.array_equal(read_ink(icon) > 0.5, np.asarray(icon.convert("L")) < 255)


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


def test_the_estimator_works_with_scikit_learn():
    images = np.array([np.array(symbol(name, k, mode="L")) for name in STROKES for k in range(3)])
    labels = np.repeat([2, 10, 11, 30, 4, 5], 3)
    assert cross_val_score(fewshot.FewShotClassifier(), images, labels, cv=3).mean() == 1
    model = fewshot.FewShotClassifier().fit(images[:6], labels[:6]).partial_fit(images[6:7], [11])
    assert model.classes_.tolist() == [2, 10, 11]
    assert model.predict_proba(images[[0, 3, 8]]).argmax(axis=1).tolist() == [0, 1, 2]
    assert model.set_params(reject=True).predict(images[[0, -1]]).tolist() == [2, None]


def test_the_onnx_export_gives_the_same_chances(recogniser, tmp_path):
    session = onnxruntime.InferenceSession(recogniser.export(tmp_path / "m.onnx"))
    images = [symbol(name, 3) for name in ("zed", "hook", "wave")]
    (chances,) = session.run(None, {"images": np.stack([recogniser.view(i)[None] for i in images])})
    assert chances == pytest.approx(np.stack([recogniser.chances(i) for i in images]), abs=1e-4)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == recogniser.classes


def test_a_class_with_more_examples_is_not_favoured():
    rng = np.random.default_rng(0)
    vectors = 1 + rng.normal(size=(240, 400))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = np.array([0] + [1] * 39)
    likeness = vectors[40:] @ prototypes(vectors[:40], labels, 2).T
    assert likeness[:, 0].mean() == pytest.approx(likeness[:, 1].mean(), abs=0.05)
    rows, left_out = left_out_likeness(vectors[:40], labels, 2)
    assert rows.tolist() == list(range(1, 40))
    assert left_out[:, 1].mean() == pytest.approx(likeness[:, 1].mean(), abs=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_a_query_does_not_depend_on_the_other_queries(method):
    torch.manual_seed(0)
    learner, episodes = METHODS[method](build("conv4"), 3).eval(), torch.rand(1, 3, 3, 1, 28, 28)
    changed = torch.cat([episodes[:, :2], 5 * episodes[:, 2:]], dim=1)
    assert torch.allclose(learner(episodes, 1)[:, :3], learner(changed, 1)[:, :3], atol=1e-3)


@pytest.mark.parametrize("method", ["proto", "maml", "anil", "classify"])
def test_each_method_trains_an_encoder_that_fit_takes(tmp_path, method):
    classes = class_folders(tmp_path / "classes", each=4)
    settings = {"method": method, "way": 2, "tasks": 2, "steps": 40, "reporter": QUIET}
    result = fewshot.train(classes, out=tmp_path / "weights", **settings)
    assert result.left_out == ["wave", "zed"]
    assert result.tuned.mean > 0.8
    assert fewshot.fit(classes, start=result.path).report.accuracy > 0.7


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
    assert stored.chances(image) == pytest.approx(model.chances(image), abs=1e-4)
    assert sum(p.numel() for p in model.embedder.parameters()) // 10**5 == {224: 111, 64: 40}[side]


def test_outlines_are_hollow_and_edges_show_colours_inside():
    icon = Image.new("RGB", (120, 120), "white")
    ImageDraw.Draw(icon).circle((60, 60), 50, "red")
    ImageDraw.Draw(icon).circle((60, 60), 15, "blue")
    outline, edges = (View(kind, 64)(icon) for kind in ("outline", "edges"))
    assert set(np.unique(edges)) == {0, 1}
    assert outline.any() and not outline[20:44, 20:44].any()
    assert edges[20:44, 20:44].sum() > 30


def test_published_layouts_are_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "images_background.zip", "w") as archive:
        for name in ("Greek/character01/1.png", "Greek/character02/1.png"):
            symbol("zed").save(png := io.BytesIO(), "PNG")
            archive.writestr(f"images_background/{name}", png.getvalue())
        archive.writestr("__MACOSX/images_background/._1.png", b"")
    assert fewshot.read_examples(archive.filename).labels == [
        "Greek/character01",
        "Greek/character02",
    ]

    digits = np.zeros((1000, 28, 28), np.uint8)
    digits[:, 5, 2:20] = 255
    for prefix in ("t10k", "emnist-test"):
        (tmp_path / f"{prefix}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(struct.pack(">4I", 2051, 1000, 28, 28) + digits.tobytes())
        )
        (tmp_path / f"{prefix}-labels-idx1-ubyte.gz").write_bytes(
            gzip.compress(struct.pack(">2I", 2049, 1000) + bytes(range(10)) * 100)
        )
    assert (
        fewshot.read_examples(tmp_path / "emnist-test-images-idx3-ubyte.gz").images[0]
        == digits[0].T
    ).all()
    parts = [
        set(part.labels)
        for part in fewshot.double_mnist(tmp_path / "t10k-images-idx3-ubyte.gz", each=2)
    ]
    assert [len(part) for part in parts] == [64, 16, 20] and len(set.union(*parts)) == 100

    savemat(tmp_path / "imagelabels.mat", {"labels": np.arange(7, 107)[None]})
    for file, petal, ground, label in (
        ("trimaps/image_0081.png", (128, 0, 0), "black", "2"),
        ("segmim/segmim_00002.jpg", "gold", (0, 0, 254), "8"),
    ):
        mask = Image.new("RGB", (64, 64), ground)
        mask.paste(petal, (0, 0, 64, 48))
        (tmp_path / file).parent.mkdir()
        mask.save(tmp_path / file)
        read = fewshot.read_examples((tmp_path / file).parent)
        assert read.labels == [label]
        assert read.images[0].mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: (root / "empty").mkdir(), "empty has no images"),
        (lambda root: Image.new("RGBA", (9, 9)).save(root / "zed/x.png"), r"x\.png: it is blank"),
        (lambda root: shutil.rmtree(root / "zed"), "only one class"),
        (lambda root: symbol("zed").save(root / "x.png"), r"x\.png is in no class"),
    ],
)
def test_bad_examples_are_named(tmp_path, spoil, message):
    spoil(class_folders(tmp_path, ["zed", "wave"]))
    with pytest.raises(SightloreError, match=message):
        fewshot.fit(tmp_path)


def test_a_shortage_for_episodes_is_named(tmp_path):
    classes = class_folders(tmp_path / "classes", each=2)
    with pytest.raises(SightloreError, match="needs 20 classes, and there are only 6"):
        fewshot.train(classes, out=tmp_path / "w", way=20)
    with pytest.raises(
        SightloreError, match="needs 6 examples of each class, and cross has only 2"
    ):
        fewshot.train(classes, out=tmp_path / "w", shot=5)


def test_the_shipped_weights_are_small():
    assert 1e6 < sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
