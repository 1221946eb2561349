import io
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFile, ImageOps
from places import STORED

from sightlore import Reporter
from sightlore.common.cache import Cache, file_digest
from sightlore.common.errors import UnreadableImage
from sightlore.concepts.records import Photo
from sightlore.concepts.sources.screening import screen
from sightlore.media import images
from sightlore.media.budget import PixelBudget
from sightlore.media.images import held_picture, open_picture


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


SCENE = np.asarray(Image.merge("RGB", [Image.linear_gradient("L").rotate(a) for a in (0, 90, 180)]))
SCENE = np.ascontiguousarray(SCENE[::4, ::8])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(SCENE).save(file := io.BytesIO(), kind, exif=exif)
    wanted = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    for picture in (first := open_picture(file.getvalue()), open_picture(first.pixels)):
        assert (picture.width, picture.height) == wanted.size
        assert np.array_equal(picture.pixels, wanted)


def entries(*tags):
    """An EXIF directory of (tag, type, count, four bytes)."""
    packed = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return struct.pack("<H", len(tags)) + packed + bytes(4)


@pytest.mark.parametrize(
    ("tag", "rest"),
    [
        ((0x0128, 2, 2, b"2"), b""),  # ResolutionUnit as text
        ((0x8825, 4, 1, b"\x26"), entries((6, 5, 1, b"\x38")) + bytes(8)),  # an altitude of 0/0
        ((0x8825, 4, 1, b"\x26"), entries((5, 5, 1, b"\x38")) + bytes(8)),
        ((0x8769, 2, 3, b"ab"), b""),  # a pointer as text
        ((0x8769, 4, 1, b"\xff\xff"), b""),  # one that leads nowhere
    ],
)
def test_odd_tags_do_not_spoil_a_photo(tag, rest):
    exif = b"Exif\0\0II*\0\x08\0\0\0" + entries((0x0112, 3, 1, b"\x06"), tag) + rest
    Image.new("RGB", (80, 40)).save(file := io.BytesIO(), "JPEG", exif=exif)
    assert open_picture(file.getvalue()).pixels.size == (40, 80)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("gain", "offset"), [(1, 0), (4, 0), (16, 0), (64, 0), (257, 0), (3, 29000)]
)
def test_data_in_16_bits_looks_like_its_8_bit_twin(suffix, colour, gain, offset):
    twin = SCENE if colour else SCENE[..., [0, 0, 0]]
    deep = (twin[..., ::-1] if colour else twin[..., 0]).astype(np.uint16) * gain + offset
    shown = open_picture(cv2.imencode(suffix, deep)[1].tobytes()).pixels
    assert np.abs(np.asarray(shown, int) - twin).max() <= 8


@pytest.mark.parametrize("kind", [np.uint16, np.int32, np.float32])
def test_a_small_warm_thing_shows_despite_a_hot_and_a_dead_pixel(tmp_path, kind):
    values = np.random.default_rng(0).normal(7500, 3, (200, 200)).astype(kind)
    values[50:54, 50:54], values[9, 9], values[20, 20] = 7900, 65535, 0
    Image.fromarray(values).save(tmp_path / "a.tif")
    shown = np.asarray(open_picture(tmp_path / "a.tif").pixels)
    assert (shown[52, 52, 0], np.median(shown) < 10) == (255, True)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16"])
def test_a_large_image_is_the_same_in_strips_and_comes_reduced(tmp_path, monkeypatch, mode):
    scene = Image.fromarray(SCENE)
    (scene.convert("L") if mode == "I;16" else scene).convert(mode).save(file := tmp_path / "a.png")
    whole = open_picture(file).pixels
    monkeypatch.setattr(images, "LARGE_PIXELS", 600)
    monkeypatch.setattr(images, "STRIP_PIXELS", 200)
    assert np.array_equal(open_picture(file).pixels, whole)
    small = open_picture(file, at_least=8)
    assert (small.width, small.height) == (32, 64)
    assert np.array_equal(small.pixels, whole.reduce(2))


def test_threads_hold_only_so_many_pixels_at_once(tmp_path, monkeypatch):
    Image.fromarray(SCENE).save(file := tmp_path / "a.png")
    monkeypatch.setattr(images, "_BUDGET", PixelBudget(2 * 32 * 64))
    active, counts, pair = [], [], threading.Barrier(2)

    def work(_):
        with held_picture(file):
            active.append(1)
            pair.wait(30)
            open_picture(file)  # with the budget spent, a holder must not wait for itself
            counts.append(len(active))
            active.pop()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(16)))
    assert max(counts) == 2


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
