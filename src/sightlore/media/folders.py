"""Walking a folder."""

import os
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Walk:
    files: list[Path]  # in order
    aliases: dict[Path, list[Path]]  # for a folder, the links that also lead to it
    closed: list[OSError]  # one for each folder that could not be listed


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "@eaDir", "$RECYCLE.BIN"))


def walk(root: Path) -> Walk:
    """Without hidden files. Links are followed last, so that a folder keeps its own name."""
    found = Walk([], defaultdict(list), [])
    visited: dict[Path, Path] = {}
    starts = deque([root])
    while starts:
        for parent, folders, names in os.walk(starts.popleft(), onerror=found.closed.append):
            folder = Path(parent)
            if (first := visited.setdefault(folder.resolve(), folder)) is not folder:
                found.aliases[first].append(folder)
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            starts += (folder / name for name in folders if (folder / name).is_symlink())
            found.files.extend(folder / name for name in names if not is_hidden(name))
    found.files.sort()
    return found
