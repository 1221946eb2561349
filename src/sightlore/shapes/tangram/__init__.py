"""Tangram figures: making them, recording how people solve them, and pre-training on them."""
