"""An encoder's published files, from a folder or from the Hugging Face hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import read_json
from sightlore.common.hub import download
from sightlore.common.reporting import Reporter

if TYPE_CHECKING:
    from sightlore.pretrained.transformer import StateDict

SHORT_NAMES = {
    "owlvit": "google/owlvit-base-patch32",
    "dinov2": "facebook/dinov2-with-registers-small",
}
CONFIG, WEIGHTS = "config.json", "model.safetensors"
OWLVIT, DINOV2 = "owlvit", "dinov2_with_registers"
FILES = {OWLVIT: (CONFIG, "vocab.json", "merges.txt", WEIGHTS), DINOV2: (CONFIG, WEIGHTS)}
_SIGLIP_SHAPE = {"hidden_size": 768, "image_size": 224, "patch_size": 16}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    kind: str
    folder: Path
    config: dict[str, Any]

    @property
    def weights_file(self) -> Path:
        return self.folder / WEIGHTS

    def rows(self, table: str, ids: Sequence[int]) -> Floats:
        """Of one tensor, which is not read whole."""
        with safe_open(self.weights_file, "numpy") as file:
            stored = file.get_slice(table)
            return np.vstack([stored[k : k + 1] for k in ids]).astype(np.float32)

    @contextmanager
    def weights(self) -> Iterator["StateDict"]:
        from sightlore.pretrained.transformer import StateDict

        try:
            with safe_open(self.weights_file, "numpy") as file:
                yield StateDict(file.get_tensor)
        except SafetensorError as error:
            raise SightloreError(
                f"{self.weights_file} is damaged ({error}). Download it again."
            ) from None


def find_checkpoint(name: str, reporter: Reporter) -> Checkpoint:
    kind = _kind_of(name)
    if name not in SHORT_NAMES and Path(name).is_dir():
        folder = Path(name).resolve()
        name = str(folder)
    elif name in SHORT_NAMES or (name.count("/") == 1 and name[0].isalnum()):
        folder = download(SHORT_NAMES.get(name, name), FILES[kind], reporter, "--encoder")
    else:
        raise SightloreError(
            f"There is no encoder {name}. With --encoder, give owlvit, dinov2, the name of such a "
            "model on huggingface.co, or a folder that holds one."
        )
    if missing := [file for file in FILES[kind] if not (folder / file).is_file()]:
        raise SightloreError(f"The encoder {name} lacks {', '.join(missing)}. Give a whole one.")
    config = _read_config(folder / CONFIG)
    if config.get("model_type") != kind or config.get("use_swiglu_ffn"):
        raise SightloreError(
            f"The encoder {name} is not an OWL-ViT model, nor a small to large DINOv2 with "
            "registers. Use --encoder owlvit or dinov2."
        )
    return Checkpoint(name, kind, folder, config)


def find_siglip(name: str, reporter: Reporter) -> Checkpoint:
    """`name` is a base model's on the hub, or its folder."""
    files = CONFIG, "tokenizer.json", "tokenizer_config.json", WEIGHTS
    folder = Path(name) if Path(name).is_dir() else download(name, files, reporter)
    config = _read_config(folder / CONFIG) if all((folder / f).is_file() for f in files) else {}
    tower = config.get("vision_config", {})
    shape = [tower.get(key, usual) == usual for key, usual in _SIGLIP_SHAPE.items()]
    if config.get("model_type") != "siglip" or not all(shape):
        raise SightloreError(f"{name} is not a whole base SigLIP model for 224 pixels.")
    return Checkpoint(name, "siglip", folder, config)


def _kind_of(name: str) -> str:
    if name not in SHORT_NAMES and (config := Path(name, CONFIG)).is_file():
        return DINOV2 if _read_config(config).get("model_type") == DINOV2 else OWLVIT
    return DINOV2 if "dinov2" in name else OWLVIT


def _read_config(path: Path) -> dict[str, Any]:
    config = read_json(path, 10**7)
    return config if isinstance(config, dict) else {}
