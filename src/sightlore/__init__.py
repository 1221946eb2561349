"""Sightlore teaches a computer to see something without anyone labelling it."""

from importlib import import_module
from typing import TYPE_CHECKING

from sightlore.errors import SightloreError
from sightlore.reporting import Reporter

if TYPE_CHECKING:
    from sightlore import fewshot, progress, tangram
    from sightlore.cache import CacheUsage, cache_usage, clear_cache
    from sightlore.concepts.drawing import draw
    from sightlore.concepts.evaluation import Evaluation
    from sightlore.concepts.exports.run import export
    from sightlore.concepts.indexing.run import Indexed, index
    from sightlore.concepts.learning.pipeline import learn
    from sightlore.concepts.learning.revision import revise
    from sightlore.concepts.model import Model, load
    from sightlore.concepts.records import (
        Concept,
        Detection,
        Example,
        Label,
        Likeness,
        Part,
        PhotoDetections,
        Variant,
    )
    from sightlore.concepts.timeline import Timeline, timeline
    from sightlore.concepts.vocabulary.shards import fetch_ngrams
    from sightlore.demonstration.run import demo
    from sightlore.web.server import serve

__all__ = [
    "CacheUsage",
    "Concept",
    "Detection",
    "Evaluation",
    "Example",
    "Indexed",
    "Label",
    "Likeness",
    "Model",
    "Part",
    "PhotoDetections",
    "Reporter",
    "SightloreError",
    "Timeline",
    "Variant",
    "cache_usage",
    "clear_cache",
    "demo",
    "draw",
    "export",
    "fetch_ngrams",
    "fewshot",
    "index",
    "learn",
    "load",
    "progress",
    "revise",
    "serve",
    "tangram",
    "timeline",
]

# Loaded on first use, so that `sightlore --help` waits for no numeric library.
_HOMES = {
    "CacheUsage": "cache",
    "cache_usage": "cache",
    "clear_cache": "cache",
    "Indexed": "concepts.indexing.run",
    "index": "concepts.indexing.run",
    "Label": "concepts.records",
    "Likeness": "concepts.records",
    "Part": "concepts.records",
    "Timeline": "concepts.timeline",
    "timeline": "concepts.timeline",
    "Example": "concepts.records",
    "export": "concepts.exports.run",
    "revise": "concepts.learning.revision",
    "fetch_ngrams": "concepts.vocabulary.shards",
    "serve": "web.server",
    "Concept": "concepts.records",
    "Detection": "concepts.records",
    "Evaluation": "concepts.evaluation",
    "Model": "concepts.model",
    "PhotoDetections": "concepts.records",
    "Variant": "concepts.records",
    "demo": "demonstration.run",
    "draw": "concepts.drawing",
    "learn": "concepts.learning.pipeline",
    "load": "concepts.model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("fewshot", "progress", "tangram"):
            return import_module(f"sightlore.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'sightlore' has no attribute {name!r}")
        return getattr(import_module(f"sightlore.{_HOMES[name]}"), name)
