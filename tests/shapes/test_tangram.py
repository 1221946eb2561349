import csv
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import SHARED, needs_data

from sightlore import Reporter, SightloreError, tangram
from sightlore.cli import main
from sightlore.shapes.networks.weights import read_weights
from sightlore.shapes.ordering import completeness_contrast
from sightlore.shapes.tangram import geometry
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.readers import own_figures, read_solutions
from sightlore.shapes.tangram.recording import Recording, read_recording
from sightlore.shapes.tangram.solution import render

seeds = st.integers(0, 2**32)


class Notes(Reporter):
    def __init__(self, stop_at=None):
        super().__init__(quiet=True)
        self.notes, self.checks, self.stop_at = [], 0, stop_at

    def note(self, message):
        self.notes.append(message)

    def check(self):
        self.checks += 1
        if self.checks == self.stop_at:
            raise KeyboardInterrupt


def test_the_tans_have_their_areas():
    assert geometry.signed_area(geometry.TANS) == pytest.approx([100, 100, 200, 200, 200, 400, 400])
    assert geometry.signed_area(geometry.mirrored(3)) == pytest.approx(200)


@given(seeds)
def test_a_generated_figure_is_whole_and_its_traces_are_valid(seed):
    rng = np.random.default_rng(seed)
    solution = generate_solution(rng)
    steps = np.stack(solution.trace("disorder", rng))
    assert geometry.are_tans(steps)
    assert not any(geometry.overlapping(step).any() for step in steps)
    assert Recording(None, None, steps).solved
    assert Recording(None, None, steps).solution().order == solution.order
    assert ((np.diff(steps, axis=0) != 0).any(axis=(2, 3)).sum(axis=1) == 1).all()
    assert render(solution.layout, 400).mean() / 255 == pytest.approx(0.16, abs=0.008)
    assert [len(step) for step in solution.trace("fragment", rng)] == [1, 2, 3, 4, 5, 6, 7]


def test_a_silhouette_is_solved_anywhere_but_not_with_a_tan_astray():
    target = own_figures()[0].layout
    astray = target.copy()
    astray[0] += (0, -4)
    assert Recording("bird", target, (target + 7)[None]).solved
    assert not Recording("bird", target, astray[None]).solved


def test_the_loss_is_least_at_even_steps():
    import torch

    even = torch.arange(1, 5) / 5
    assert completeness_contrast(even, [4]) == pytest.approx(1 / 5)
    assert completeness_contrast(torch.cat([even, even.flip(0)]), [4, 4]) == pytest.approx(0.8)


def test_the_papers_solutions_are_filtered_with_counts(tmp_path):
    def solution(spacing, moved):
        pieces = [
            {
                "shapeId": k + 1,
                "shapePositionIds": {"x": spacing * k, "y": 0},
                "shapeRotationId": -3 * (k == 3),
            }
            for k in range(7)
        ]
        return json.dumps({"MoveShapeSequence": moved, "SevenShapeInfo": pieces})

    every = [7, 6, 7, 5, 4, 3, 2, 1]
    rows = [solution(45, every), solution(45, [1, 2]), solution(1, every), "{"]
    with (tmp_path / "tangram_response.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Tangram URL", "Solution"), *(("u", row) for row in rows)])
    (tmp_path / "tangram.csv").write_text("Tangram URL,Name,\nu,train,\n")
    (kept,) = read_solutions([tmp_path], notes := Notes())
    assert (kept.name, kept.order) == ("train", (6, 5, 4, 3, 2, 1, 0))
    assert "1 solutions kept, 1 malformed, 1 overlapping, 1 unfinished" in notes.notes[0]


def kilogram(folder):
    names = {}
    for k, figure in enumerate(own_figures() * 3):
        corners = ([*dict.fromkeys(f"{x},{y}" for x, y in tan / 2)] for tan in figure.layout[::-1])
        polygons = "".join(
            f'<polygon transform="matrix(3 0 0 3 1 1)" points="{" ".join(c)}"/>' for c in corners
        )
        (folder / f"p{k}.svg").write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg">{polygons}</svg>'
        )
        names[f"p{k}"] = [{"whole": "odd"}, *[{"whole": figure.name.title()}] * 2]
    (folder / "full.json").write_text(json.dumps(names))
    return folder


def test_kilogram_figures_come_to_scale_with_their_commonest_name(tmp_path):
    for read, figure in zip(
        read_solutions([kilogram(tmp_path)], Notes()), own_figures(), strict=False
    ):
        assert read.name == figure.name
        assert abs(render(read.layout, 100).astype(int) - render(figure.layout, 100)).mean() < 0.2


@needs_data
def test_the_published_sets_are_read(tmp_path):
    zipfile.ZipFile(SHARED / "data/shapes/kilogram/kilogram.zip").extractall(tmp_path)
    assert len(read_solutions([SHARED / "data/shapes/tangram"], Notes())) == 425
    assert len(read_solutions([tmp_path], Notes())) > 990


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"snapshots": []}, "seven tans"),
        ({"snapshots": [(geometry.TANS * 2).tolist()]}, "not the tan"),
        ({"snapshots": [(geometry.TANS + 1e9).tolist()]}, "off the board"),
        ({"version": 2}, "upgrade"),
        ({"name": 3}, "name"),
    ],
)
def test_a_malformed_recording_is_named(tmp_path, change, cause):
    (file := tmp_path / "bad.json").write_text(
        json.dumps(Recording(None, None, geometry.TANS[None]).to_json() | change)
    )
    with pytest.raises(SightloreError, match=rf"bad\.json.*{cause}"):
        read_recording(file)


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
    assert (
        main(["tangram", "pretrain", *sources, *options, "--out", str(tmp_path / "w"), "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["generated_tau"] > 0.8
    assert read_weights(tmp_path / "w").heads["head.weight"].shape == (1 + 3, 64)
    assert (tmp_path / "w/loss.png").read_bytes().startswith(b"\x89PNG")


def test_stopped_pretraining_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("sightlore.shapes.training.loop.CHECKPOINT_SECONDS", 0)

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
