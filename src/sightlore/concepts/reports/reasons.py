"""Why photos and phrases were dropped, by kind and in plain words."""

import re

_KINDS = {
    r"excluded|copy of .*, which is excluded$": "removed",
    r"near-duplicate|copy of": "near-duplicate",
    r"aspect ratio": "too long and thin",
    r"too small": "too small",
    r"beyond --max-photos": "over the limit of photos",
    r"it shows another sense": "another meaning",
    r"it does not seem to show": "not found",
    r"searched zero-shot": "not found by name",
}
EXPLANATIONS = {
    "removed": "You removed these.",
    "near-duplicate": "Each is nearly the same as another photo, which was used in its place.",
    "too long and thin": "Such pictures on the web are mostly banners and collages.",
    "too small": "They have too few pixels to show an object.",
    "over the limit of photos": "Learning used a sample of the collection.",
    "another meaning": "They show another meaning of the word.",
    "not found": "Their text names the thing, but it was not seen in them.",
    "not found by name": "These were sought by name alone, and too few photos showed them.",
    "unreadable": "These files are damaged, or are not photos.",
    "gone": "These files were moved or deleted after learning.",
    "not sure": "Only the sure photos are exported, and these may hold an object with no box.",
    "not downloaded": "The site did not hand them over.",
    "no look of its own": (
        "Photos with these phrases look no different from the others. AUC says how well they can "
        "be told apart: 0.5 is chance, and 1 is perfect."
    ),
    "too few photos": "Too few photos use these phrases to learn what they look like.",
    "too few other photos to compare with": "Nearly every photo uses these phrases.",
    "beyond the budget": "These have a look of their own, but other variants cover more photos.",
}


def kind_of_reason(reason: str) -> str:
    """Most reasons read "kind: detail"."""
    known = (kind for pattern, kind in _KINDS.items() if re.match(pattern, reason))
    return next(known, reason.partition(": ")[0])
