"""Where a downloaded photo is kept."""

import hashlib
from pathlib import Path

from sightlore.common.cache import cache_root


def download_path(url: str) -> Path:
    name = hashlib.sha256(ascii(url).encode()).hexdigest()
    return cache_root() / "downloads" / name[:2] / name[2:32]
