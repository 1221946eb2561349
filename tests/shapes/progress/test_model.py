import json
import shutil

import cv2
import numpy as np
import onnxruntime
import pytest
from drawings import demonstrations, disc
from PIL import Image, ImageDraw, ImageOps
from places import SHARED, needs_data

from sightlore import Reporter, SightloreError, progress
from sightlore.cli import main
from sightlore.shapes.progress.frames import silhouette, silhouette_batch
from sightlore.shapes.training.ordering import kendall_tau

SHARES = np.linspace(0, 1, 6)
QUIET = Reporter(quiet=True)


def tau(model, frame):
    return kendall_tau(np.array([model.score(frame(share, 99)) for share in SHARES]))


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    return demonstrations(tmp_path_factory.mktemp("demos"))


@pytest.fixture(scope="module")
def fitted(demos, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sightlore.shapes.progress.scorer_training.STEPS", 25)
        return progress.fit(demos, out=tmp_path_factory.mktemp("model"), reporter=QUIET)


def test_new_frames_are_ordered_in_any_size_and_polarity(fitted):
    assert tau(fitted, disc) == 1
    assert len(fitted.facts.left_out) == 4
    assert min(fitted.facts.left_out.values()) > 0.9
    assert fitted.score(disc(0)) < 0.3 < 0.7 < fitted.score(disc(1))
    assert fitted.score(ImageOps.invert(disc(0.5))) == fitted.score(disc(0.5))
    assert fitted.score(disc(0.5, size=900)) == pytest.approx(fitted.score(disc(0.5)), abs=0.06)


@pytest.mark.parametrize(("method", "start"), [("sl", "scratch"), ("gail", "tangram-fragment")])
def test_each_method_and_start_learns(demos, tmp_path, method, start):
    assert (
        tau(progress.fit(demos, out=tmp_path, method=method, start=start, reporter=QUIET), disc)
        > 0.8
    )


def test_progress_may_be_a_move_across_the_frame(tmp_path):
    def sliding(share, seed):
        image = Image.new("L", (64, 64), 255)
        ImageDraw.Draw(image).circle((12 + 40 * share, 28 + seed % 8), 6, 0)
        return image

    model = progress.fit(
        demonstrations(tmp_path / "d", sliding), out=tmp_path / "m", reporter=QUIET
    )
    assert tau(model, sliding) > 0.85


def test_the_command_scores_in_natural_order_and_each_frame_alone(fitted, demos, tmp_path, capsys):
    plot = tmp_path / "plot.png"
    assert (
        main(
            [
                "progress",
                "score",
                str(fitted.path),
                str(demos / "demo0"),
                "--json",
                "--plot",
                str(plot),
            ]
        )
        == 0
    )
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [row["file"] for row in rows] == [str(demos / f"demo0/{k}.png") for k in range(1, 12)]
    assert [row["score"] for row in rows] == [fitted.score(row["file"]) for row in rows]
    assert Image.open(plot).width > 500


def test_a_video_gets_a_curve_and_its_moment_and_strange_frames_are_marked(fitted, tmp_path, run):
    noise = np.random.default_rng(0).integers(0, 255, (16, 16), np.uint8)
    frames = [disc(min(1, k / 16)) for k in range(24)]
    frames[5], frames[10] = disc(1), Image.fromarray(noise).resize((64, 64))
    for name, count in (("whole", 24), ("half", 10)):
        video = cv2.VideoWriter(
            str(tmp_path / f"{name}.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 2, (64, 64)
        )
        for frame in frames[:count]:
            video.write(np.array(frame.convert("RGB")))
        video.release()
    out = run("progress", "score", fitted.path, tmp_path / "whole.mp4", "--json")[1]
    rows = [json.loads(line) for line in out.splitlines()]
    assert [k for k, row in enumerate(rows) if not row["familiar"]] == [10]
    assert rows[5]["score"] > 0.8 > 0.55 > rows[5]["smoothed"]
    assert 6 <= rows[0]["done_at"] <= 8.5
    assert run("progress", "score", fitted.path, tmp_path / "half.mp4")[1].endswith("not done\n")


@needs_data
def test_trousers_are_not_like_clearing_a_table(tmp_path):
    shapes = SHARED / "data/shapes"
    for file in sorted(shapes.glob("clean-table/ep1/*.jpg"))[::3]:
        shutil.copy(file, tmp_path)
    model = progress.fit(tmp_path, out=tmp_path / "model", reporter=QUIET)
    assert not any(each.familiar for each in model.score_each(shapes / "garments/pants"))
    assert all(f.familiar for f in model.score_each(sorted(shapes.glob("clean-table/ep2/*"))[::3]))


def test_a_broken_video_among_frames_is_named(fitted, demos, tmp_path, capsys):
    (tmp_path / "a.mp4").write_text("<html>")
    assert len(list(progress.load(fitted.path).score_each([tmp_path, demos / "demo0"]))) == 11
    assert "a.mp4, unreadable" in capsys.readouterr().err


def test_the_onnx_export_gives_the_same_scores(fitted, tmp_path):
    file = fitted.export(tmp_path / "score.onnx")
    frames = [disc(share) for share in SHARES[:3]]
    images = silhouette_batch(
        np.stack([silhouette(np.array(f.convert("RGB")), "") for f in frames])
    )
    (scores,) = onnxruntime.InferenceSession(file).run(None, {"images": images.numpy()})
    assert scores == pytest.approx([fitted.score(frame) for frame in frames], abs=1e-4)
    assert b"sightlore/shapes" not in file.read_bytes()


def test_colour_videos_go_through_the_photo_encoder(tmp_path):
    def scene(share, seed):
        noise = np.random.default_rng(seed).integers(0, 180, (6, 8, 3), np.uint8)
        image = Image.fromarray(noise).resize((160, 120), Image.Resampling.BICUBIC)
        for k in range(1 + round(11 * share)):
            ImageDraw.Draw(image).circle((20 + 40 * (k % 4), 20 + 40 * (k // 4)), 12, "yellow")
        return image

    (tmp_path / "demos").mkdir()
    for seed in range(3):
        video = cv2.VideoWriter(
            str(tmp_path / f"demos/{seed}.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 4, (160, 120)
        )
        for share in SHARES:
            video.write(np.array(scene(share, seed))[..., ::-1])
        video.release()
    model = progress.fit(tmp_path / "demos", out=tmp_path / "model", reporter=QUIET)
    assert tau(model, scene) > 0.8
    assert [frame.seconds for frame in model.score_each(tmp_path / "demos/0.mp4")] == [0, 0.5, 1]
    photo = (
        np.float32(scene(0.5, 9).resize((224, 224), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
        / 255
    )
    (scores,) = onnxruntime.InferenceSession(model.export(tmp_path / "m.onnx")).run(
        None, {"images": photo[None]}
    )
    assert scores[0] == pytest.approx(model.score(scene(0.5, 9)), abs=1e-3)
    stripes = np.uint8(255 * (np.indices((120, 160, 3)).sum(axis=0) % 9 > 4))
    assert [f.familiar for f in model.score_each([scene(0.5, 1), stripes])] == [True, False]
    with pytest.raises(SightloreError, match="learned from photos"):
        model.fold(disc(1))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: [file.unlink() for file in list(d.iterdir())[1:]], "demo1 has only one"),
        (lambda d: [file.unlink() for file in list(d.iterdir())], "demo1 has no frames"),
        (lambda d: Image.new("L", (9, 9), 200).save(d / "3.png"), r"3\.png: it is blank"),
        (lambda d: (d / "3.png").write_text("<html>"), r"3\.png: it is not an image"),
    ],
)
def test_a_bad_demonstration_is_named(demos, tmp_path, spoil, message):
    spoil(shutil.copytree(demos, tmp_path / "demos") / "demo1")
    with pytest.raises(SightloreError, match=message):
        progress.fit(tmp_path / "demos", out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_damaged_or_newer_model_is_refused(fitted, tmp_path):
    copy = shutil.copytree(fitted.path, tmp_path / "copy")
    assert progress.load(copy).score(disc(0.5)) == fitted.score(disc(0.5))
    next(copy.glob("weights*")).write_bytes(b"x")
    with pytest.raises(SightloreError, match="damaged"):
        progress.load(copy)
    (copy / "model.json").write_text('{"format": "sightlore-progress", "version": 3}')
    with pytest.raises(SightloreError, match="Upgrade"):
        progress.load(copy)
