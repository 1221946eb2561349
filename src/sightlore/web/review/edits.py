"""What each action of the editor does to a photo's annotations."""

from collections.abc import Sequence
from dataclasses import replace

from sightlore.common.errors import SightloreError
from sightlore.concepts.annotations import REDRAWN_IOU, Annotations, DrawnBox
from sightlore.concepts.json_views import Json
from sightlore.concepts.records import Detection
from sightlore.web.orders import NUMBER, check_box, check_fields

ACTIONS = ("put", "complete", "empty", "reopen", "reset", "revert", "remove", "restore")
EDIT_FIELDS: Json = {"photo": str, "action": str, "old": dict, "new": dict, "boxes": [dict]} | {
    "before": dict,
    "after": dict,
}
_BOX_FIELDS: Json = {"concept": str | None, "box": [NUMBER], "difficult": bool, "source": str}
_STATE_FIELDS: Json = {"boxes": [dict], "rejected": [dict], "complete": bool}


class Editor:
    """For one photo. Every action is safe to repeat, and keeps what another tab did meanwhile."""

    def __init__(
        self, concepts: Sequence[str], size: tuple[int, int], predicted: Sequence[Detection]
    ) -> None:
        """`predicted` are the model's boxes that reach their thresholds."""
        self._concepts, self._size = concepts, size
        self._predicted = [DrawnBox(each.concept, each.box) for each in predicted]

    def apply(self, edit: Json, known: Annotations) -> Annotations:
        match edit["action"]:
            case "put":
                return self._put(known, edit.get("old"), edit.get("new"))
            case "complete":
                shown = list(map(self._box, edit["boxes"])) if "boxes" in edit else self._predicted
                verdicts = known.boxes + known.rejected
                standing = [b for b in shown if not (known.complete or _covered(b, verdicts))]
                return replace(known, boxes=known.boxes + standing, complete=True)
            case "empty":
                return Annotations([], known.rejected, complete=True)
            case "reopen":
                return replace(known, complete=False)
            case "revert":
                return _merged(
                    known, self._state(edit.get("after")), self._state(edit.get("before"))
                )
            case "reset":
                return Annotations()
        return known

    def _put(
        self, known: Annotations, given_old: Json | None, given_new: Json | None
    ) -> Annotations:
        """Draw (no old box), reject (no new one), or accept, move, resize or relabel."""
        old, new = (self._box(each) if each else None for each in (given_old, given_new))
        if not (old or new):
            raise SightloreError("Give the old box, the new one, or both.")
        boxes, rejected = [box for box in known.boxes if box not in (old, new)], known.rejected
        if new:
            if old and old not in known.boxes:  # another tab may have moved it
                boxes = [box for box in boxes if not _covered(box, [new], REDRAWN_IOU)]
            place = next((k for k, box in enumerate(known.boxes) if box in (old, new)), len(boxes))
            boxes.insert(place, new)
            rejected = [box for box in rejected if not _covered(box, [new])]
        if old and given_old:
            # Only the model's boxes are rejected. A person's slip says nothing of what lies there.
            beneath = [box for box in self._predicted if _covered(box, [old])]
            wrong = beneath if given_old.get("source") == "person" else [old, *beneath]
            wrong = [box for box in wrong if not _covered(box, boxes)]
            rejected = list(dict.fromkeys([*rejected, *wrong]))
        return Annotations(boxes, rejected, known.complete)

    def _box(self, given: object, *, rejected: bool = False) -> DrawnBox:
        fields = check_fields(given, _BOX_FIELDS, {"concept", "box"})
        if fields["concept"] not in (*self._concepts, *[None] * rejected):
            raise SightloreError(f"A box's concept is one of {', '.join(self._concepts)}.")
        check_box(fields["box"], *self._size)
        x0, y0, x1, y1 = map(float, fields["box"])
        return DrawnBox(fields["concept"], (x0, y0, x1, y1), fields.get("difficult", False))

    def _state(self, given: object) -> Annotations:
        state = check_fields(given, _STATE_FIELDS, set(_STATE_FIELDS))
        rejected = [self._box(each, rejected=True) for each in state["rejected"]]
        return Annotations(list(map(self._box, state["boxes"])), rejected, state["complete"])


def _merged(known: Annotations, start: Annotations, end: Annotations) -> Annotations:
    """`known`, changed as `start` changes into `end`."""
    if known == start:
        return end

    def changed(now: list[DrawnBox], first: list[DrawnBox], last: list[DrawnBox]) -> list[DrawnBox]:
        kept = [box for box in now if box in last or box not in first]
        return list(dict.fromkeys([*kept, *(box for box in last if box not in first)]))

    return Annotations(
        changed(known.boxes, start.boxes, end.boxes),
        changed(known.rejected, start.rejected, end.rejected),
        known.complete if start.complete == end.complete else end.complete,
    )


def _covered(box: DrawnBox, others: Sequence[DrawnBox], *least: float) -> bool:
    return any(other.covers(box.concept, box.box, *least) for other in others)
