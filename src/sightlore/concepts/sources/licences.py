"""Licences, under the short codes that `--license` takes."""

import re
from collections.abc import Sequence

from sightlore.common.errors import SightloreError

CODES = ("pd", "cc0", "by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd")
GROUPS = {"commercial": CODES[:4]}  # free to adapt, for any purpose


def licence_code(name: str) -> str | None:
    """ "CC BY-SA 4.0" gives "by-sa". None for a licence that has no code."""
    words = re.findall(r"cc0|[a-z]+", name.lower())
    if "cc0" in words or words[:2] == ["cc", "zero"]:
        return "cc0"
    # "No restrictions" is Commons' name for Flickr's "no known copyright restrictions".
    if words[:2] in (["public", "domain"], ["no", "restrictions"], ["no", "known"]) or words[
        :1
    ] in (["pd"], ["pdm"]):
        return "pd"
    code = "-".join(term for term in ("by", "nc", "sa", "nd") if term in words)
    return code if code in CODES and words[0] in ("cc", "by") else None


def parse_licences(names: Sequence[str]) -> list[str]:
    codes: list[str] = []
    for name in (part.strip() for given in names for part in given.split(",")):
        if name.lower() in GROUPS:
            codes += GROUPS[name.lower()]
        elif code := licence_code(name):
            codes.append(code)
        else:
            raise SightloreError(f"{name!r} is not a licence. Use {', '.join([*CODES, *GROUPS])}.")
    return sorted(set(codes))
