import numpy as np
import pytest
from PIL import Image
from skimage import data

from sightlore import Reporter
from sightlore.concepts.records import Photo
from sightlore.concepts.sources.screening import screen


def screened(folder, texts=None, **options):
    photos = [Photo(p, p.name, (texts or {}).get(p.name, ())) for p in sorted(folder.iterdir())]
    return [photo.name for photo in screen(photos, Reporter(), **options)[0]]


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080)])
def test_frames_that_differ_only_at_a_small_object_are_kept(tmp_path, size):
    scene, rng = np.array(Image.fromarray(data.coffee()).resize(size)), np.random.default_rng(0)
    for k in range(8):
        frame = scene.copy()
        if k < 6:  # the last two are empty, and differ by noise alone
            frame[300:324, 100 + 9 * k : 124 + 9 * k] = (40, 110, 60)
        noisy = (frame + rng.integers(-4, 5, frame.shape)).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(tmp_path / f"{k}.jpg", quality=80)
    assert screened(tmp_path) == [f"{k}.jpg" for k in range(7)]


@pytest.mark.parametrize("photo", [data.astronaut, data.chelsea, data.rocket])
def test_copies_are_still_found(tmp_path, photo):
    image = Image.fromarray(photo())
    image.save(tmp_path / "a.png")
    image.save(tmp_path / "rough.jpg", quality=40)
    image.reduce(2).save(tmp_path / "small.jpg")
    image.point(lambda value: value * 0.85).save(tmp_path / "dim.webp")
    assert screened(tmp_path) == ["a.png"]


def test_frames_whose_text_disagrees_are_never_merged(tmp_path):
    for name, quality in (("a.jpg", 90), ("b.jpg", 91)):
        Image.fromarray(data.coffee()).save(tmp_path / name, quality=quality)
    texts = {"a.jpg": ("empty",), "b.jpg": ("ball",)}
    assert screened(tmp_path, texts, named=lambda p: "ball" in p.texts) == ["a.jpg", "b.jpg"]
    assert screened(tmp_path, texts, named=lambda p: "cat" in p.texts) == ["a.jpg"]


def test_a_strip_is_used_from_a_folder_but_not_from_the_web(tmp_path):
    Image.fromarray(data.coffee()).resize((900, 60)).save(path := tmp_path / "a.png")
    assert screened(tmp_path) == ["a.png"]
    (dropped,) = screen([Photo(path, "a.png", (), url="http://127.0.0.1/a")], Reporter())[1]
    assert dropped.reason == "aspect ratio beyond 2.5 (900x60)"
