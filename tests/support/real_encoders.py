"""For tests with the real encoders, which the first run downloads."""

import random

from sightlore import Reporter
from sightlore.concepts.encoders.registry import open_encoder
from sightlore.synthetic.pictures import draw_one

QUIET = Reporter(quiet=True)


def new_drawings(count):
    """Like the demo's, but not among them."""
    rng = random.Random(123)
    return [draw_one(rng) for _ in range(count)]


def real_encoder(name="owlvit", fast=False):
    return open_encoder(name, QUIET, fast)
