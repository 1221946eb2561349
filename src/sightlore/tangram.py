"""The Python twins of `sightlore tangram`."""

from sightlore.shapes.tangram.generated_folder import generate
from sightlore.shapes.tangram.pretraining import Pretraining, pretrain
from sightlore.web.server import label

__all__ = ["Pretraining", "generate", "label", "pretrain"]
