"""OWL-ViT's published files, from a folder or from the Hugging Face hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from sightlore.errors import SightloreError
from sightlore.files import read_text
from sightlore.hub import download
from sightlore.reporting import Reporter

if TYPE_CHECKING:
    from sightlore.concepts.encoders.owlvit_graphs import Weights

SHORT_NAMES = {"owlvit": "google/owlvit-base-patch32"}
FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
# A configuration may leave out what is the same as in OWL-ViT B/32.
_DEFAULTS = {
    "text_config": {"hidden_size": 512, "num_attention_heads": 8, "num_hidden_layers": 12},
    "vision_config": {
        "hidden_size": 768,
        "num_attention_heads": 12,
        "num_hidden_layers": 12,
        "image_size": 768,
        "patch_size": 32,
    },
}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    vision: dict[str, Any]
    text: dict[str, Any]

    @property
    def weights_file(self) -> Path:
        return self.folder / "model.safetensors"

    @contextmanager
    def weights(self) -> Iterator["Weights"]:
        from sightlore.concepts.encoders.owlvit_graphs import Weights

        try:
            with safe_open(self.weights_file, "numpy") as file:
                yield Weights(file.get_tensor)
        except SafetensorError as error:
            raise SightloreError(
                f"{self.weights_file} is damaged ({error}). Download it again."
            ) from None


def find_checkpoint(name: str, reporter: Reporter) -> Checkpoint:
    if name not in SHORT_NAMES and Path(name).is_dir():
        folder = Path(name).resolve()
        name = str(folder)
    elif name in SHORT_NAMES or (name.count("/") == 1 and name[0].isalnum()):
        folder = download(SHORT_NAMES.get(name, name), FILES, reporter)
    else:
        raise SightloreError(
            f"There is no encoder {name}. With --encoder, give owlvit, an OWL-ViT model's name on "
            "huggingface.co, or a folder that holds one."
        )
    if missing := _missing(folder):
        raise SightloreError(
            f"The encoder {name} lacks {', '.join(missing)}. Give a whole OWL-ViT."
        )
    try:
        config = json.loads(read_text(folder / "config.json"))
    except ValueError:
        raise SightloreError(f"{folder / 'config.json'} is damaged. Download it again.") from None
    if config.get("model_type") != "owlvit":
        raise SightloreError(f"The encoder {name} is not an OWL-ViT model. Use --encoder owlvit.")
    vision, text = (_DEFAULTS[k] | config.get(k, {}) for k in ("vision_config", "text_config"))
    return Checkpoint(name, folder, vision, text)


def _missing(folder: Path) -> list[str]:
    return [file for file in FILES if not (folder / file).is_file()]
