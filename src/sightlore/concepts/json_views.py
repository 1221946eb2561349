"""Results as JSON, the same from the command and from the web API."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # so that `sightlore --help` loads no numeric library
    from sightlore.concepts.model import Model
    from sightlore.concepts.records import Concept, PhotoDetections

Json = dict[str, Any]


def detections_view(found: "PhotoDetections") -> Json:
    view: Json = {"file": found.file, "width": found.width, "height": found.height}
    if found.frame:
        view |= {"frame": found.frame.number, "seconds": found.frame.seconds}
    view["detections"] = [
        {"concept": d.concept, "variant": d.variant, "score": d.score, "box": d.box}
        | {
            "labels": list(map(vars, d.labels)),
            "parts": list(map(vars, d.parts)),
            "period": d.period,
        }
        for d in found.detections
    ]
    return view


def model_view(model: "Model") -> Json:
    return {
        "concepts": list(map(_concept_view, model.concepts)),
        "dropped_photos": list(map(vars, model.dropped_photos)),
        "fast": model.fast,
    }


def _concept_view(concept: "Concept") -> Json:
    return {
        "name": concept.name,
        "photos": concept.photos,
        "basis": concept.basis,
        "senses": [vars(sense) | {"photos": len(sense.photos)} for sense in concept.senses],
        "variants": [
            {"name": v.name, "phrases": v.phrases, "photos": v.photos, "components": v.components}
            | {"kind": v.kind, "period": v.period}
            for v in concept.variants
        ],
        "parts": [{"name": part.name, "photos": part.photos} for part in concept.parts],
        "dropped": list(map(vars, concept.dropped)),
        "dropped_photos": list(map(vars, concept.dropped_photos)),
    }
