"""Where the tests' files are."""

from pathlib import Path

import pytest

SUPPORT = Path(__file__).parent
STORED = SUPPORT.parent / "stored"
SHARED = SUPPORT.parents[2] / "shared"
needs_data = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the real data in ../shared")
