import io
import struct

import pytest
from PIL import Image, PngImagePlugin

from sightlore.media.embedded import embedded_texts

XMP = """<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:creator><rdf:Seq><rdf:li>Somebody</rdf:li></rdf:Seq></dc:creator>
<dc:subject><rdf:Bag><rdf:li>café</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def exif(tags):
    made = Image.Exif()
    made.update(tags)
    return made


def png_text(key, value):
    (info := PngImagePlugin.PngInfo()).add_itxt(key, value)
    return info


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {"xmp": XMP}) for kind in ("JPEG", "WEBP", "AVIF")),
        ("TIFF", {"tiffinfo": {700: XMP}}),
        ("PNG", {"pnginfo": png_text("XML:com.adobe.xmp", XMP.decode())}),
        ("PNG", {"pnginfo": png_text("Description", "café")}),
        *((kind, {"exif": exif({0x010E: "café".encode()})}) for kind in ("JPEG", "PNG", "TIFF")),
        ("JPEG", {"exif": exif({0x9C9E: "café\0".encode("utf-16-le"), 0x010E: "SONY DSC"})}),
        ("JPEG", {"exif": exif({0x8769: {0x9286: b"UNICODE\0" + "café".encode("utf-16-be")}})}),
        ("JPEG", {"exif": exif({0x010E: "café".encode()}), "xmp": b"<broken"}),
    ],
)
def test_each_place_for_words(tmp_path, kind, options):
    Image.new("RGB", (8, 8)).save(tmp_path / "a", kind, **options)
    assert embedded_texts(tmp_path / "a") == ["café"]


def test_iptc(tmp_path):
    fields = [(25, b"dog"), (25, "café".encode("cp1252")), (120, b"A dog runs"), (80, b"Somebody")]
    data = b"".join(struct.pack(">BBBH", 0x1C, 2, k, len(value)) + value for k, value in fields)
    block = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(data)) + data
    Image.new("RGB", (8, 8)).save(jpeg := io.BytesIO(), "JPEG")
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    (tmp_path / "a").write_bytes(jpeg.getvalue()[:2] + segment + jpeg.getvalue()[2:])
    assert embedded_texts(tmp_path / "a") == ["dog", "café", "A dog runs"]


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA  ", "ImageJ=1.53\n", '{"shape": [8]}'])
def test_what_machines_write_is_no_text(tmp_path, text):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.tif", description=text)
    assert embedded_texts(tmp_path / "a.tif") == []
