import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFile
from places import STORED

from sightlore import Reporter
from sightlore.common.cache import Cache, file_digest
from sightlore.common.errors import UnreadableImage
from sightlore.concepts.records import Photo
from sightlore.concepts.sources.screening import screen
from sightlore.media.images import open_picture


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
        (Image.new("RGB", (8, 8), (0, 160, 0)), "AVIF", (0, 160, 0)),
        (Image.new("L", (8, 8), 77), "JPEG", (77, 77, 77)),
        (Image.new("1", (8, 8), 1), "TIFF", (255, 255, 255)),
        (Image.fromarray(np.full((8, 8), 0x4000, ">u2")), "TIFF", (64, 64, 64)),
        (Image.new("RGB", (8, 8), (200, 0, 0)).quantize(), "GIF", (200, 0, 0)),
    ],
)
def test_colours_are_a_viewers_whatever_the_name(tmp_path, image, kind, colour):
    image.save(tmp_path / "a.jpg", kind)
    assert open_picture(tmp_path / "a.jpg").pixels.getpixel((4, 4)) == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_stroke_on_a_transparent_ground_stays_visible(tmp_path, mode, ink, ground):
    image = Image.new("RGBA", (16, 16), (ink, ink, ink, 0))
    ImageDraw.Draw(image).line((0, 8, 16, 8), (ink, ink, ink, 255), 3)
    image.convert(mode).save(tmp_path / "a.png")
    grey = open_picture(tmp_path / "a.png").pixels.convert("L")
    assert [grey.getpixel((8, y)) for y in (8, 1)] == pytest.approx([ink, ground], abs=4)


def test_a_colour_profile_is_applied(tmp_path):
    """The profile swaps sRGB's red and blue."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    Image.new("RGB", (8, 8), (250, 0, 0)).save(tmp_path / "a.png", icc_profile=profile)
    assert open_picture(tmp_path / "a.png").pixels.getpixel((4, 4)) == pytest.approx(
        (0, 0, 250), abs=4
    )


def test_a_phones_heic_is_upright(tmp_path):
    """128x64, red and then blue, stored with orientation 6. No permissive library writes HEIC."""
    (tmp_path / "a.JPG").write_bytes((STORED / "turned.heic").read_bytes())
    picture = open_picture(tmp_path / "a.JPG", at_least=8)
    assert (picture.width, picture.height) == picture.pixels.size == (64, 128)
    assert picture.pixels.getpixel((32, 20)) == pytest.approx((255, 0, 0), abs=12)


def test_the_largest_phones_photo_is_read(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    picture = open_picture(tmp_path / "a.jpg", at_least=500)
    assert (picture.width, picture.height, picture.pixels.width) == (16320, 12240, 2040)


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_before_decoding(side, monkeypatch):
    Image.new("L", (1, 1)).save(png := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png.getvalue()[24:29]
    huge = png.getvalue()[:12] + header + zlib.crc32(header).to_bytes(4) + png.getvalue()[33:]
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("It was decoded"))
    with pytest.raises(UnreadableImage, match="limit of 250 megapixels"):
        open_picture(huge)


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
