"""The year of a photo, from whatever states it."""

import re

from PIL import ExifTags, Image

_YEAR = r"(?:18[2-9]|19\d|20[0-9])\d"


def year_in(date: object) -> int | None:
    """From a date in any order, such as 1931, 1931-05-02, 02/05/1931, 19310502 or "c. 1930s"."""
    found = re.search(rf"(?<!\d)({_YEAR})(?:\d{{4}})?(?!\d)", str(date or ""))
    return int(found[1]) if found else None


def decade_in(text: str) -> int | None:
    """Only the form "1920s" counts: a bare number in a caption or a file's name may be anything."""
    found = re.search(rf"(?<![^\W_])({_YEAR})(?<=0)'?s(?![^\W_])", text)
    return int(found[1]) if found else None


def year_taken(exif: Image.Exif) -> int | None:
    return year_in(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
