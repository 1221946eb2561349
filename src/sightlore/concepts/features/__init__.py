"""Regions, and where they are kept: the cache and the index."""
