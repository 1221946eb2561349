"""Defaults that the command and the Python API share. This module loads no library."""

ENCODER = "owlvit"
MIN_SCORE = 0.5  # scores are calibrated, so a box above this is more likely right than wrong
MAX_VARIANTS = 24
MAX_PHOTOS = 8_000  # their regions take about 1 GB of memory
DEMO_FOLDER = "sightlore-demo"
