"""Results as JSON, the same from the command and from the web API."""

from typing import TYPE_CHECKING, Any

from sightlore.concepts.reports.agreement import agreement_lines

if TYPE_CHECKING:  # so that `sightlore --help` loads no numeric library
    from sightlore.concepts.datasets.scoring import Evaluation
    from sightlore.concepts.model import Model
    from sightlore.concepts.records import Agreement, Concept, PhotoDetections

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
            "source": d.source,
        }
        | ({"track": d.track} if found.counts is not None else {})
        for d in found.detections
    ]
    return view | ({"counts": found.counts} if found.counts is not None else {})


def evaluation_view(result: "Evaluation") -> Json:
    def by_concept(name: str) -> dict[str, float]:
        digits = 2 if name == "count_error" else 1
        return {concept: round(getattr(s, name), digits) for concept, s in result.concepts.items()}

    strict = [scores.average_precision_50_95 for scores in result.concepts.values()]
    return {
        "mAP": round(result.mean_average_precision, 1),
        "AP": by_concept("average_precision"),
        "mAP50_95": round(sum(strict) / len(strict), 1),
        "AP50_95": by_concept("average_precision_50_95"),
        **{
            name: by_concept(name)
            for name in ("precision", "recall", "f1", "found", "true", "count_error")
        },
        "confusions": list(map(vars, result.confusions)),
    }


def model_view(model: "Model") -> Json:
    return {
        "concepts": list(map(_concept_view, model.concepts)),
        "dropped_photos": list(map(vars, model.dropped_photos)),
        "unlearned": list(map(vars, model.unlearned)),
        "fast": model.fast,
        "agreement": model.agreement and _agreement_view(model.agreement),
    }


def _agreement_view(agreement: "Agreement") -> Json:
    return {
        "taught": agreement.taught,
        "left_out": agreement.left_out,
        "mAP": agreement.mean_average_precision,
        "AP": agreement.average_precision,
        "estimate": agreement.estimate and vars(agreement.estimate),
        "close": agreement.is_close,
        "summary": " ".join(agreement_lines(agreement)),
    }


def _concept_view(concept: "Concept") -> Json:
    return {
        "name": concept.name,
        "photos": concept.photos,
        "basis": concept.basis,
        "boxes": concept.boxes,
        "estimate": concept.estimate and vars(concept.estimate),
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
