"""Sightlore teaches a computer to see something without anyone labelling it."""

from importlib import import_module
from typing import TYPE_CHECKING

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter

if TYPE_CHECKING:
    from sightlore import fewshot, progress, tangram
    from sightlore.common.cache import CacheUsage, cache_usage, clear_cache
    from sightlore.concepts.datasets.scoring import ConceptScores, Confusion, Evaluation
    from sightlore.concepts.distilling.run import distill
    from sightlore.concepts.export.run import export
    from sightlore.concepts.indexing.run import Indexed, index
    from sightlore.concepts.learn import learn
    from sightlore.concepts.model import Model, load
    from sightlore.concepts.records import (
        Agreement,
        Concept,
        Detection,
        Estimate,
        Example,
        Label,
        Likeness,
        Part,
        PhotoDetections,
        Unlearned,
        Variant,
    )
    from sightlore.concepts.results import Detections, Result, Results
    from sightlore.concepts.review import Suggestion, review
    from sightlore.concepts.revise import revise
    from sightlore.concepts.text.shards import fetch_ngrams
    from sightlore.concepts.timeline import Timeline, timeline
    from sightlore.media.drawing import draw
    from sightlore.synthetic.demo import demo
    from sightlore.web.server import serve

__all__ = [
    "Agreement",
    "CacheUsage",
    "Concept",
    "ConceptScores",
    "Confusion",
    "Detection",
    "Detections",
    "Estimate",
    "Evaluation",
    "Example",
    "Indexed",
    "Label",
    "Likeness",
    "Model",
    "Part",
    "PhotoDetections",
    "Reporter",
    "Result",
    "Results",
    "SightloreError",
    "Suggestion",
    "Timeline",
    "Unlearned",
    "Variant",
    "cache_usage",
    "clear_cache",
    "demo",
    "distill",
    "draw",
    "export",
    "fetch_ngrams",
    "fewshot",
    "index",
    "learn",
    "load",
    "progress",
    "review",
    "revise",
    "serve",
    "tangram",
    "timeline",
]

# Loaded on first use, so that `sightlore --help` waits for no numeric library.
_HOMES = {
    "Agreement": "concepts.records",
    "distill": "concepts.distilling.run",
    "ConceptScores": "concepts.datasets.scoring",
    "Confusion": "concepts.datasets.scoring",
    "Estimate": "concepts.records",
    "Unlearned": "concepts.records",
    "Suggestion": "concepts.review",
    "review": "concepts.review",
    "CacheUsage": "common.cache",
    "cache_usage": "common.cache",
    "clear_cache": "common.cache",
    "Indexed": "concepts.indexing.run",
    "index": "concepts.indexing.run",
    "Label": "concepts.records",
    "Likeness": "concepts.records",
    "Part": "concepts.records",
    "Timeline": "concepts.timeline",
    "timeline": "concepts.timeline",
    "Example": "concepts.records",
    "export": "concepts.export.run",
    "revise": "concepts.revise",
    "fetch_ngrams": "concepts.text.shards",
    "serve": "web.server",
    "Concept": "concepts.records",
    "Detection": "concepts.records",
    "Detections": "concepts.results",
    "Result": "concepts.results",
    "Results": "concepts.results",
    "Evaluation": "concepts.datasets.scoring",
    "Model": "concepts.model",
    "PhotoDetections": "concepts.records",
    "Variant": "concepts.records",
    "demo": "synthetic.demo",
    "draw": "media.drawing",
    "learn": "concepts.learn",
    "load": "concepts.model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("fewshot", "progress", "tangram"):
            return import_module(f"sightlore.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'sightlore' has no attribute {name!r}")
        return getattr(import_module(f"sightlore.{_HOMES[name]}"), name)
