"""The Python twins of `sightlore tangram`."""

from sightlore.shapes.tangram.generated_folder import generate
from sightlore.shapes.tangram.pretraining import Pretraining, pretrain
from sightlore.shapes.tangram.solving import Arrangement, solve, solve_each
from sightlore.web.server import label

__all__ = ["Arrangement", "Pretraining", "generate", "label", "pretrain", "solve", "solve_each"]
