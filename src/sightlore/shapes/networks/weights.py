"""A network's weights as one safetensors file, and the ones that ship with the package."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors import torch as safetensors
from torch import Tensor

from sightlore.common.arrays import Floats
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, require_vacant, write_whole
from sightlore.media.plots import loss_chart
from sightlore.nn.tensors import strip_prefix, tensors_of
from sightlore.shapes.networks.network import Network
from sightlore.shapes.networks.registry import NETWORKS, build

FORMAT, VERSION = "sightlore-weights", 2
FILE, LOSS_CHART = "weights.safetensors", "loss.png"
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class PretrainedNetwork:
    network: Network
    heads: dict[str, Tensor]  # what training put after the network
    metadata: dict[str, Any]  # how it was trained
    version: int = VERSION

    def to_bytes(self) -> bytes:
        tensors = tensors_of(self.network, "network.") | self.heads
        halved = {k: v.half() if v.ndim > 1 else v for k, v in tensors.items()}
        about = {"format": FORMAT, "version": self.version, "network": self.network.name}
        about |= {"side": self.network.side, "facts": self.metadata}
        return safetensors.save(halved, {"sightlore": json.dumps(about)})


def read_weights(name: PathLike) -> PretrainedNetwork:
    """`name` is a shipped set's, a weights file, or the folder that holds one."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.safetensors")}
    path = shipped.get(name, Path(name)) if isinstance(name, str) else Path(name)
    path = path / FILE if path.is_dir() else path
    if not path.is_file():
        raise SightloreError(
            f"There are no weights at {path}. Give scratch, {', '.join(sorted(shipped))}, or a "
            "folder that pretrain made."
        )
    try:
        with safe_open(path, "pt") as file:
            about, names = json.loads(file.metadata()["sightlore"]), file.keys()
            tensors = {key: file.get_tensor(key) for key in names}
        if about["version"] > VERSION:
            raise SightloreError(f"{path} has format {about['version']}. Upgrade Sightlore.")
        network = NETWORKS[about["network"]](about["side"])
        network.load_state_dict(strip_prefix("network.", tensors))
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
        raise SightloreError(f"{path} is damaged, or is not Sightlore's weights.") from None
    heads = {k: v.float() for k, v in tensors.items() if not k.startswith("network.")}
    return PretrainedNetwork(network.eval(), heads, about["facts"], about["version"])


def check_weights_replaceable(folder: Path) -> None:
    """A rerun may replace its own files. Anything else in `folder` is refused."""
    own = (FILE, LOSS_CHART)
    files = folder.iterdir() if folder.is_dir() else [folder] * folder.exists()
    if any(file.name not in own and not file.name.startswith(".") for file in files):
        require_vacant(folder)
    if (folder / FILE).exists():
        read_weights(folder)


def save_weights(weights: PretrainedNetwork, losses: dict[str, Floats], folder: Path) -> None:
    write_whole({folder / FILE: weights.to_bytes(), folder / LOSS_CHART: loss_chart(losses)})


def start_network(start: PathLike, network: str | None, side: int | None = None) -> Network:
    """From "scratch", or from weights, which then must be `network`'s if that is named."""
    if start == "scratch":
        return build(network or "conv4", side)
    trained = read_weights(start).network
    if network not in (None, trained.name):
        raise SightloreError(
            f"The weights {start} are for {trained.name}, not {network}. Start from scratch, or "
            f"make some with `sightlore tangram pretrain --network {network}`."
        )
    resized = build(trained.name, side or trained.side)
    resized.load_state_dict(trained.state_dict())
    return resized
