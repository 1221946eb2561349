"""See `common/problems.py`."""

from sightlore.common.problems import Problems

__all__ = ["Problems"]
