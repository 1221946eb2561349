"""The Python twins of `sightlore progress`."""

from sightlore.shapes.folding.plan import FoldPlan
from sightlore.shapes.progress.fitting import fit
from sightlore.shapes.progress.model import FrameScore, ProgressModel, load, plot
from sightlore.shapes.rooms.tidying import Tidying
from sightlore.shapes.rooms.untidying import make_rooms as rooms

__all__ = ["FoldPlan", "FrameScore", "ProgressModel", "Tidying", "fit", "load", "plot", "rooms"]
