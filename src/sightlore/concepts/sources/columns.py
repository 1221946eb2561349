"""What a table's column holds, going by its title."""

import re

# Where two columns name the photos equally well, the earlier one is taken.
_FILES = """sourcefile filepath imagepath imgpath relativepath path filename imagefilename imagefile
imagename imgname file image img photo picture imageid photoid name id""".split()
_TEXTS = frozenset(
    """text caption label tag description keyword title headline subject class classe category
    categorie comment note prompt sentence alt species breed""".split()
)
_JOINED_TEXTS = frozenset({"captionabstract", "objectname", "tagslist", "alttext"})
_NOT_OF_THE_PHOTO = frozenset({"negative", "profile", "device", "cond"})
_DATES = """year datetaken taken datetimeoriginal datecaptured createdate datecreated date
datetime""".split()


def file_rank(title: str) -> int | None:
    """The lower, the likelier it names photos. None if it does not look so."""
    return _FILES.index(joined) if (joined := "".join(_words(title))) in _FILES else None


def date_rank(title: str) -> int | None:
    return _DATES.index(joined) if (joined := "".join(_words(title))) in _DATES else None


def is_text(title: str) -> bool:
    """By its last word: `image_caption` and `tag 2` are, and `caption_author` is not."""
    words = _words(title)
    if "".join(words) in _JOINED_TEXTS:
        return True
    words = words[:-1] if words[-1:] in (["name"], ["names"], ["en"]) else words
    return bool(words and words[-1].removesuffix("s") in _TEXTS) and _NOT_OF_THE_PHOTO.isdisjoint(
        words
    )


def _words(title: str) -> list[str]:
    own = title.strip(": ").rpartition(":")[2]  # ExifTool may put a group before it
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", own)]
