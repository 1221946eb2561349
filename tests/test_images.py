import numpy as np
import pytest
from PIL import Image

from sightlore import Reporter
from sightlore.cache import Cache, file_digest
from sightlore.concepts.screening import screen
from sightlore.concepts.sources import Photo
from sightlore.errors import UnreadableImage
from sightlore.images import open_picture


@pytest.mark.parametrize("at_least", [None, 8])
def test_exif_rotation(tmp_path, at_least):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (80, 40)).save(tmp_path / "a.jpg", exif=exif)
    picture = open_picture(tmp_path / "a.jpg", at_least=at_least)
    assert (picture.width, picture.height) == (40, 80)
    assert picture.pixels.height == 2 * picture.pixels.width


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.fromarray(np.full((8, 8), 0x8000, np.uint16)), "PNG", (128, 128, 128)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("RGB", (8, 8), (0, 0, 255)), "WEBP", (0, 0, 255)),
    ],
)
def test_colours_are_a_viewers_whatever_the_name(tmp_path, image, kind, colour):
    image.save(tmp_path / "a.jpg", kind)
    assert open_picture(tmp_path / "a.jpg").pixels.getpixel((4, 4)) == pytest.approx(colour, abs=4)


def test_a_truncated_file_is_unreadable(tmp_path):
    Image.effect_noise((64, 64), 50).save(file := tmp_path / "a.jpg")
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(UnreadableImage, match="damaged"):
        open_picture(file)


def test_frames_from_a_fixed_camera_are_not_duplicates(tmp_path):
    scene = Image.radial_gradient("L").convert("RGB")
    for k in range(3):
        frame = scene.copy()
        frame.paste("red", (30 + 70 * k, 150, 60 + 70 * k, 180))
        frame.save(tmp_path / f"{k}.png")
    frame.point(lambda value: value * 0.9).resize((128, 128)).save(tmp_path / "dimmer.jpg")
    photos = [Photo(path, path.name, (path.stem,)) for path in sorted(tmp_path.iterdir())]
    kept, dropped = screen(photos, Reporter())
    assert [photo.texts for photo in kept] == [("0",), ("1",), ("2", "dimmer")]
    assert [photo.file for photo in dropped] == ["dimmer.jpg"]


def test_a_damaged_cache_entry_is_made_again(cache):
    Cache("things").put("key", b"first")
    (entry,) = (path for path in cache.rglob("*") if path.is_file())
    entry.write_bytes(entry.read_bytes()[:-1] + b"!")
    assert Cache("things").get_or_make("key", lambda: b"second") == b"second"


def test_digests_follow_content(tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    first.write_text("same")
    second.write_text("same")
    assert file_digest(first) == file_digest(second)
    first.write_text("edited")
    assert file_digest(first) != file_digest(second)
