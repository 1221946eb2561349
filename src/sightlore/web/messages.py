"""The library's messages, reworded for someone who has a browser and no command line."""

import logging
import os
import re

from sightlore.common.cache import cache_root
from sightlore.common.errors import SightloreError
from sightlore.web.workspace import Workspace

_ADVICE = {
    r"add --all": 'say so under "More options"',
    r"box a few with --example": "box it in a few photos",
    r", with --concept": "",
    r"Check the spelling and any --license, or give a folder with --from": (
        "Check the spelling, allow more licences, or use photos of your own"
    ),
    r"Leave out --license": "Allow any licence",
    r"Lower --min-score, or give --keep all": "Lower a threshold, or export all photos",
    r"([Mm]ore) --minutes": r"\1 minutes",
    r"beyond --max-photos": "over the limit of photos",
    r"; --max-photos sets that": "",
    r"Choose a lower --sense": "Choose another sense",
    r"(?:, or|;) [^,.;]*(?<!serve) --[a-z][^;]*?(?=\.(?: |$))": "",
}
_OPTION = re.compile(r"(?<!serve)(?:^| )--[a-z]")


def for_app(message: str, workspace: Workspace) -> str:
    """Sentences about the command's options go, but for those of `serve` itself."""
    separator = re.escape(os.sep)
    uploads, cache = (re.escape(str(path)) for path in (workspace.uploads, cache_root()))
    message = re.sub(rf"{uploads}{separator}\w+", "an uploaded photo", message)
    message = re.sub(rf"{cache}{separator}[^\s,]*\w", "a file in the cache", message)
    for place in (workspace.models, workspace.collections, workspace.root):
        message = message.replace(f"{place}{os.sep}", "")
    for pattern, advice in _ADVICE.items():
        message = re.sub(pattern, advice, message)
    # Several concepts may each bring the same advice, which then comes once, after them all.
    sentences = reversed(dict.fromkeys(reversed(re.split(r"(?<=\.) ", message))))
    return " ".join(each for each in sentences if not _OPTION.search(each)) or message


def failure_message(error: Exception, workspace: Workspace) -> str:
    """Call it while handling `error`, so that one nobody foresaw is logged with its traceback."""
    if isinstance(error, SightloreError | OSError):
        return for_app(str(error), workspace)
    logging.getLogger("sightlore").exception("Sightlore failed")
    return f"Sightlore failed ({error!r}). The server's log has the details."
