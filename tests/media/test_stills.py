import shutil

import numpy as np
from blocks import paint
from clips import record, scene
from notes import Notes

import sightlore
from sightlore.concepts.sources.folder import FolderSource
from sightlore.media import stills
from sightlore.media.images import image_digest, open_picture


def numbers(video):
    return list(map(stills.number_of, stills.sample(video, Notes())))


def test_only_frames_that_differ_are_taken(tmp_path):
    rng = np.random.default_rng(0)
    frames = [
        scene(9) + rng.integers(0, 12, (160, 320, 3), np.uint8) + k % 3 * 15 for k in range(20)
    ]
    for k in (8, 9, 15):
        frames[k][50:58, 100:108] += 80
    assert numbers(record(tmp_path / "a.avi", frames, 4)) == [0, 8]


def test_a_long_video_is_sampled_from_end_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "MAX_STILLS", 8)
    frames = (np.asarray(paint(np.random.default_rng(k), [])[0]) for k in range(30))
    assert numbers(record(tmp_path / "a.avi", frames, 4)) == list(range(0, 30, 4))


def test_a_still_outlives_the_cache(tmp_path):
    video = record(tmp_path / "a.avi", (scene(k / 20) for k in range(20)))
    before = list(map(image_digest, sample := stills.sample(video, Notes())))
    sightlore.clear_cache()
    assert (list(map(image_digest, sample)), len(set(before))) == (before, 4)
    assert open_picture(video / "000007.jpg").pixels.getpixel((57, 25))[2] > 240
    assert stills.read(video / "000099.jpg") is None


def test_frames_have_their_videos_text(tmp_path):
    (tmp_path / "cow").mkdir()
    for name in ("a.avi", "b.avi", "cow/c.avi"):
        record(tmp_path / name, [scene(0)] * 2)
    (tmp_path / "a.txt").write_text("a dog")
    (tmp_path / "labels.csv").write_text("file,text\nb.avi,a cat\n")
    (tmp_path / "d.mp4").write_text("<html>")
    photos, dropped = FolderSource(tmp_path).photos(Notes())
    assert {photo.name: photo.texts[0] for photo in photos} == {
        "a.avi/000000.jpg": "a dog",
        "b.avi/000000.jpg": "a cat",
        "cow/c.avi/000000.jpg": "cow",
    }
    assert [each.file for each in dropped] == ["d.mp4"]


def test_learning_from_a_video(encoder, run, photos, tmp_path, monkeypatch):
    # The toy encoder needs exact colours.
    def as_png(image):
        image.save(tmp_path / "still.png")
        return (tmp_path / "still.png").read_bytes()

    monkeypatch.setattr(stills, "_as_jpeg", as_png)
    frames = [np.asarray(open_picture(file).pixels) for file in sorted(photos.glob("*.png"))[:60]]
    (old := tmp_path / "old").mkdir()
    video, model = record(old / "a.avi", np.repeat(frames, 2, axis=0), 4), tmp_path / "model"
    status, _, err = run("learn", "dog", "--from", video, "--out", model)
    assert (status, "taken from video: 60." in err) == (0, True)
    assert len(sightlore.load(model).detect(photos / "IMG_0101.png")) == 1

    sightlore.clear_cache()
    new = shutil.move(old, tmp_path / "new")
    assert run("revise", model, "--photos", new)[0] == 0
    assert run("export", model, "--format", "yolo", "--out", tmp_path / "set")[0] == 0
    assert len(list((tmp_path / "set/images").rglob("*.jpg"))) == 60
    assert sightlore.index(new / "a.avi").photos == 60
