"""The words that photo managers keep in a photo's EXIF, IPTC and XMP."""

import re
import xml.etree.ElementTree as ElementTree
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, ImageFile, IptcImagePlugin
from PIL.Image import Exif

from sightlore.common.dates import year_in
from sightlore.common.files import decode_text
from sightlore.media import archives
from sightlore.media.images import open_header

_WINDOWS_TAGS = ("XPTitle", "XPSubject", "XPComment", "XPKeywords")
_IPTC_FIELDS = ((2, 5), (2, 25), (2, 105), (2, 120))  # title, keywords, headline and caption
_XMP_FIELDS = frozenset("title description subject Headline hierarchicalSubject TagsList".split())
_XMP_DATES = frozenset({"DateTimeOriginal", "DateCreated"})
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
# What cameras and programs write there themselves.
_AUTOMATIC = re.compile(
    r"digital camera|^sony dsc|^default$|^dcim\b|^(created|processed|edited) (with|by)\b"
    r"|^screenshot$|^untitled$|^[<{]|\w=\S",
    re.IGNORECASE,
)


def embedded_texts(photo: Path) -> list[str]:
    """Only the header is read. Broken tags, or a broken photo, give no text."""
    texts: list[str] = []
    with suppress(Exception), archives.open_file(photo) as file:
        image = open_header(file)
        for read in (_exif, _iptc, _xmp, _png):
            with suppress(Exception):
                texts += read(image)
    trimmed = (text.strip("\0 \t\r\n") for text in texts)
    return [text for text in trimmed if text and not _AUTOMATIC.search(text)]


def read_xmp(packet: bytes) -> tuple[list[str], int | None]:
    """Its texts, and the year that the photo was taken. Raises ValueError if it is not XML."""
    try:
        root = ElementTree.fromstring(decode_text(packet).strip("\0 \t\n"))
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    texts, year = [], None
    for name, value in _xmp_values(root):
        if name in _XMP_FIELDS:
            texts.append(value)
        elif name in _XMP_DATES:
            year = year or year_in(value)
    return texts, year


def _xmp_values(root: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """A property may be an attribute, an element, or an element that holds a list."""
    for about in root.iter(f"{_RDF}Description"):
        values = list(about.attrib.items())
        for field in about:
            items = field.findall(f"*/{_RDF}li") or [field]
            values += [(field.tag, item.text or "") for item in items]
        yield from ((name.rpartition("}")[2], v.strip()) for name, v in values if v.strip())


def _exif(image: ImageFile.ImageFile) -> Iterator[str]:
    if image.format == "PNG":  # its `getexif` would decode the pixels
        (exif := Exif()).load(image.info.get("exif", b""))
    else:
        exif = image.getexif()
    if description := exif.get(ExifTags.Base.ImageDescription):
        # Pillow reads it as Latin-1, and most programs write UTF-8.
        raw = description.encode("latin-1") if isinstance(description, str) else description
        yield decode_text(raw)
    for name in _WINDOWS_TAGS:
        yield bytes(exif.get(ExifTags.Base[name], b"")).decode("utf-16-le", "ignore")
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment, b"")
    if comment.startswith(b"ASCII\0"):
        yield decode_text(comment[8:].partition(b"\0")[0])
    elif comment.startswith(b"UNICODE\0"):
        yield comment[8:].decode("utf-16-le" if exif.endian == "<" else "utf-16-be")


def _iptc(image: ImageFile.ImageFile) -> Iterator[str]:
    fields = IptcImagePlugin.getiptcinfo(image) or {}
    for key in _IPTC_FIELDS:
        values = fields.get(key) or []
        yield from map(decode_text, [values] if isinstance(values, bytes) else values)


def _xmp(image: ImageFile.ImageFile) -> list[str]:
    packet = image.info.get("xmp")
    return read_xmp(packet.encode() if isinstance(packet, str) else packet)[0] if packet else []


def _png(image: ImageFile.ImageFile) -> list[str]:
    return [str(image.info.get(key, "")) for key in ("Title", "Description")]
