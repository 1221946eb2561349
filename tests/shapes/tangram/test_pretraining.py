import json

import numpy as np
import pytest
from kilogram import kilogram
from notes import Notes

from sightlore import SightloreError, tangram
from sightlore.cli import main
from sightlore.nn.devices import as_batch, infer
from sightlore.shapes.networks.weights import read_weights
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.sketches import choose_sketches, draw_sketches


def test_generated_figures_and_named_ones_feed_pretraining(tmp_path, capsys):
    assert main(["tangram", "generate", "--out", str(tmp_path / "g"), "--count", "6"]) == 0
    assert len(list(tmp_path.glob("g/*/*.png"))) == 6 * 8
    (named := tmp_path / "named").mkdir()
    words = "bird house boat fish flying standing swimming".split()
    (glove := tmp_path / "glove.txt").write_text(
        "".join(f"{w} {k} {k % 3} 1\n" for k, w in enumerate(words))
    )
    sources = [str(tmp_path / "g"), str(kilogram(named))]
    options = ["--glove", str(glove), "--generated", "60", "--steps", "25", "--variant", "fragment"]
    options += ["--recipe", "paper"]
    assert (
        main(["tangram", "pretrain", *sources, *options, "--out", str(tmp_path / "w"), "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["generated_tau"] > 0.8
    assert read_weights(tmp_path / "w").heads["head.weight"].shape == (1 + 3, 64)
    assert (tmp_path / "w/loss.png").read_bytes().startswith(b"\x89PNG")


def test_stopped_pretraining_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("sightlore.nn.loop.CHECKPOINT_SECONDS", 0)

    def run(name, reporter, seed=0):
        tangram.pretrain(out=tmp_path / name, generated=20, steps=5, seed=seed, reporter=reporter)
        return (tmp_path / name / "weights.safetensors").read_bytes()

    with pytest.raises(KeyboardInterrupt):
        run("stopped", Notes(stop_at=4))
    resumed = run("stopped", notes := Notes())
    assert notes.notes == ["Resuming after step 3 of 5."]
    monkeypatch.setenv("SIGHTLORE_CACHE", str(tmp_path / "cache"))
    assert resumed == run("unbroken", Notes()) != run("other", Notes(), seed=1)


def test_pretraining_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "loss.txt").write_text("mine")
    with pytest.raises(SightloreError, match="left alone"):
        tangram.pretrain(out=tmp_path)


def test_the_default_recipe_tells_new_figures_apart_where_the_papers_does_not(tmp_path):
    rng = np.random.default_rng(5)
    layouts = np.stack([generate_solution(rng).layout for _ in range(50)])
    images = draw_sketches(choose_sketches(layouts, rng).twice(), 28, rng)
    assert images.any(axis=(1, 2)).all()

    def accuracy(start):
        features = infer(read_weights(start).network, as_batch(images)).numpy()
        first, second = np.split(features / np.linalg.norm(features, axis=1, keepdims=True), 2)
        return np.mean((first @ second.T).argmax(axis=1) == np.arange(100))

    own = tangram.pretrain(out=tmp_path, generated=100, steps=20, reporter=Notes()).path
    assert accuracy("tangram-disorder") + 0.1 < accuracy(own) < 0.7 < accuracy("tangram")
