"""A review as JSON: its counts, the photos that a filter picks, and those to check next."""

import zlib
from collections import Counter
from collections.abc import Callable, Container, Mapping
from itertools import chain, islice

from sightlore.common.arguments import require_one_of
from sightlore.common.errors import SightloreError
from sightlore.concepts.datasets.items import LabelledPhoto
from sightlore.concepts.json_views import Json
from sightlore.concepts.records import Detection
from sightlore.concepts.reports.reasons import EXPLANATIONS, kind_of_reason
from sightlore.media.palette import concept_colours
from sightlore.web.messages import for_app
from sightlore.web.review.entry import Entry, photo_id
from sightlore.web.review.relearning import can_restore, unlearned_edits, unlearned_removals
from sightlore.web.review.state import Review

BINS = 20
STATES: dict[str, Callable[[LabelledPhoto], object]] = {
    "exported": lambda each: not each.left_out,
    "unchecked": lambda each: not (each.left_out or each.checked),
    "checked": lambda each: each.checked and not each.left_out,
    "doubtful": lambda each: each.doubtful and not each.left_out,
    "empty": lambda each: not (each.left_out or each.detections),
    "dropped": lambda each: each.left_out,
}
ORDERS: dict[str, Callable[[LabelledPhoto], float]] = {
    "name": lambda _: 0,
    "lowest": lambda each: min((d.score for d in each.detections), default=2),
    "highest": lambda each: -max((d.score for d in each.detections), default=-1),
    "most": lambda each: -len(each.detections),
}


def status_view(review: Review) -> Json:
    """It is cheap, so a page may ask often."""
    facts = review.facts
    return {
        "revision": review.revision,
        "activity": review.activity,
        "error": review.error,
        "paused": facts.get("paused", False),
        "restored": facts.get("restored", False),
    }


def overview(review: Review) -> Json:
    model, names = review.basis.model, review.basis.config.concepts
    entries = review.entries.values()
    photos = [entry.labelled(review.policy) for entry in entries]
    kept = [(entry, each) for entry, each in zip(entries, photos, strict=True) if not each.left_out]
    variants = Counter((d.concept, d.variant) for _, each in kept for d in each.detections)
    boxes = Counter[str]()
    for (concept, _), count in variants.items():
        boxes[concept] += count
    scores = Counter(
        (d.concept, min(int(d.score * BINS), BINS - 1))
        for entry, _ in kept
        for d in entry.judged().detections
        if d.source == "model"
    )
    estimates = {c.name: vars(c.estimate) for c in (model.concepts if model else ()) if c.estimate}
    unlearned = {each.name: each.reason for each in (model.unlearned if model else ())}
    reasons = Counter(kind_of_reason(each.left_out) for each in photos if each.left_out)
    return status_view(review) | {
        "small": bool(review.basis.model and review.basis.model.agreement),
        "draft": not model,
        "keep": "sure" if review.policy.only_sure else "all",
        "photos": {state: sum(map(bool, map(test, photos))) for state, test in STATES.items()},
        "boxes": boxes.total(),
        "stale": sum(map(review.is_stale, entries)),
        "unlearned_edits": len(unlearned_edits(review)) + len(unlearned_removals(review)),
        "untuned": review.facts.get("untuned", False),
        "can_restore": can_restore(review),
        "history": list(map(_pooled, review.facts.get("history", []))),
        "reasons": [
            {"reason": kind, "photos": count, "meaning": EXPLANATIONS.get(kind, "")}
            for kind, count in reasons.most_common()
        ],
        "concepts": [
            {"name": name, "colour": colour, "threshold": review.policy.threshold(name)}
            | {"boxes": boxes[name], "scores": [scores[name, k] for k in range(BINS)]}
            | {"variants": {v: n for (c, v), n in variants.most_common() if c == name}}
            | {"estimate": estimates.get(name)}
            | {"unlearned": for_app(unlearned.get(name, ""), review.workspace)}
            for name, colour in concept_colours(names).items()
        ],
    }


def photo_view(review: Review, entry: Entry) -> Json:
    if entry.known:
        entry.measure()
    each, credit = entry.labelled(review.policy), entry.photo.credit
    return {
        "id": entry.id,
        "file": entry.photo.name,
        "content": (entry.digest or "")[:12],
        "width": each.width,
        "height": each.height,
        "boxes": list(map(_box_view, each.detections)),
        "doubtful": list(map(_box_view, each.doubtful)),
        "checked": each.checked,
        "annotated": zlib.crc32(ascii(entry.known).encode()) if entry.known else 0,
        "dropped": for_app(each.left_out, review.workspace) if each.left_out else "",
        "readable": not entry.prediction.problem,
        "pending": review.is_pending(entry),
        "stale": review.is_stale(entry),
        "credit": credit and vars(credit),
    }


def matching(review: Review, query: Mapping[str, str]) -> list[Entry]:
    state, order = query.get("state", "exported"), query.get("sort", "name")
    require_one_of("state", state, STATES)
    require_one_of("order", order, ORDERS)
    try:
        low, high = float(query.get("low", 0)), float(query.get("high", 1))
    except ValueError:
        raise SightloreError("Give low and high as scores from 0 to 1.") from None
    concept, variant, reason = (query.get(key) for key in ("concept", "variant", "reason"))
    text, by_box = query.get("name", "").casefold(), concept or variant or (low, high) != (0, 1)

    def fits(d: Detection) -> bool:
        return (
            concept in (None, d.concept) and variant in (None, d.variant) and low <= d.score <= high
        )

    def is_wanted(each: LabelledPhoto) -> bool:
        return bool(
            STATES[state](each)
            and (
                not by_box
                or any(map(fits, each.doubtful if state == "doubtful" else each.detections))
            )
            and (not reason or kind_of_reason(each.left_out) == reason)
            and text in each.photo.name.casefold()
        )

    found = [entry for entry in review.entries.values() if is_wanted(entry.labelled(review.policy))]
    return sorted(found, key=lambda entry: ORDERS[order](entry.labelled(review.policy)))


def next_to_check(review: Review, skipped: Container[str], count: int) -> list[Entry]:
    """In the order of `review`, and after those in a shuffled one."""
    suggested = (review.entries.get(photo_id(name)) for name in review.basis.suggested)
    shuffled = (review.entries[key] for key in sorted(review.entries))

    def is_open(entry: Entry) -> bool:
        each = entry.labelled(review.policy)
        usable = not each.left_out or each.left_out.startswith("not sure")
        return usable and not each.checked and entry.id not in skipped

    in_turn = dict.fromkeys(chain(filter(None, suggested), shuffled))
    return list(islice(filter(is_open, in_turn), count))


def _box_view(d: Detection) -> Json:
    return {
        key: getattr(d, key)
        for key in ("concept", "variant", "score", "box", "source", "difficult")
    }


def _pooled(point: Json) -> Json:
    """Over the concepts, each weighed by the boxes that its estimate rests on."""
    estimates = point["concepts"].values()

    def mean(name: str) -> float | None:
        own = [(each[name], each["boxes"]) for each in estimates if each[name] is not None]
        total = sum(boxes for _, boxes in own)
        return sum(value * boxes for value, boxes in own) / total if total else None

    boxes = sum(each["boxes"] for each in estimates)
    return {"checked": point["checked"], "boxes": boxes} | {
        k: mean(k) for k in ("precision", "recall")
    }
