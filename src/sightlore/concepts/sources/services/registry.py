"""The services by name."""

from sightlore.concepts.sources.services.commons import Commons
from sightlore.concepts.sources.services.openverse import Openverse
from sightlore.concepts.sources.services.searxng import SearXNG
from sightlore.concepts.sources.services.service import Service


def open_service(name: str) -> Service:
    if name == "commons":
        return Commons()
    return Openverse() if name == "openverse" else SearXNG()
