"""The networks, by name."""

from sightlore.common.arguments import require_one_of
from sightlore.common.errors import SightloreError
from sightlore.shapes.networks.efficientnet import EfficientNetB0
from sightlore.shapes.networks.network import Network
from sightlore.shapes.networks.resnet import ResNet18
from sightlore.shapes.networks.small import Conv4, GlyphNet, LargeGlyphNet, SmallGlyphNet

NETWORKS: dict[str, type[Network]] = {
    network.name: network
    for network in (Conv4, GlyphNet, SmallGlyphNet, LargeGlyphNet, ResNet18, EfficientNetB0)
}


def build(name: str, side: int | None = None) -> Network:
    require_one_of("network", name, NETWORKS)
    least, most = NETWORKS[name].sides
    if side is not None and not least <= side <= most:
        allowed = least if least == most else f"{least} to {most}"
        raise SightloreError(f"The network {name} takes images of {allowed} pixels, not {side}.")
    return NETWORKS[name](side or least)
