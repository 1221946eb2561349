"""Tangram figures."""
