"""A model's collection as the app shows and exports it: predictions, under a person's edits."""

import hashlib
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import require_between, require_one_of
from sightlore.common.errors import SightloreError
from sightlore.common.model_folder import MANIFEST
from sightlore.concepts.annotations import Annotations, annotations_from_bytes, annotations_to_bytes
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.export.labelling import Policy, usual_keep, whole_collection
from sightlore.concepts.json_views import Json
from sightlore.concepts.model import Model
from sightlore.concepts.records import Photo
from sightlore.concepts.review import review as suggest
from sightlore.web.orders import check_fields, draft_config
from sightlore.web.review.edits import ACTIONS, EDIT_FIELDS, Editor
from sightlore.web.review.entry import Entry, Prediction, photo_id
from sightlore.web.review.store import Store
from sightlore.web.workspace import Missing, Workspace

LEAST_THRESHOLD = 0.1
SUGGESTED = 200
HISTORY = 40  # estimates


@dataclass(frozen=True)
class Basis:
    """What a review shows of one version of its model. A draft has no model yet."""

    config: TrainingConfig
    model: Model | None = None
    state: object = None
    version: str = ""
    moved_to: Path | None = None
    suggested: Sequence[str] = ()  # photos' names, the most worth checking first


class Review:
    """Hold `lock` to read more than one thing of it."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        self.name, self.workspace, self.lock = name, workspace, threading.RLock()
        self.folder = workspace.models / name
        if (self.folder / MANIFEST).is_file():
            workspace.located(name)  # so that a refusal leaves no store behind
        self.store = Store(workspace.reviews / name)
        self.facts: Json = self.store.read("facts")
        stored = self.store.read("edits")  # by digest, and not yet learned
        self.edited_names = {digest: each["name"] for digest, each in stored.items()}
        self.edits = {k: annotations_from_bytes(v["json"].encode())[k] for k, v in stored.items()}
        self.removals: dict[str, bool] = self.store.read("removals")  # by name; False restores
        self.basis: Basis
        self.entries: dict[str, Entry] = {}
        self.revision = time.time_ns() // 10**6  # it rises with every change, across restarts too
        self.opened_at, self.edited_at, self.seen_at = time.monotonic(), 0.0, 0.0
        self.wanted: list[Entry] = []  # on a screen now, and so the first to be predicted
        self.activity: Json | None = None
        self.error = ""
        self._adopt(self._read_basis())

    def sync(self) -> None:
        """Take up the model on disk, whoever changed it."""
        if self._state() != self.basis.state:
            self._adopt(self._read_basis())

    def entry(self, key: str) -> Entry:
        if key not in self.entries:
            raise Missing("The model has no such photo.")
        return self.entries[key]

    def inspect(self, entries: Iterable[Entry]) -> None:
        """Bring their files' sizes and digests up to date."""
        for entry in entries:
            entry.look_again()
            entry.measure()
            entry.known = self._known(entry)

    def configure(self, given: object) -> None:
        settings = check_fields(given, {"thresholds": dict, "keep": str, "paused": bool}, set())
        thresholds = settings.get("thresholds", {})
        check_fields(thresholds, dict.fromkeys(self.basis.config.concepts, int | float), set())
        for threshold in thresholds.values():
            require_between("a threshold", threshold, LEAST_THRESHOLD, 1)
        require_one_of("choice of photos", settings.get("keep", "all"), defaults.KEEP_MODES)
        with self.lock:
            self.note(**settings | {"thresholds": self.facts.get("thresholds", {}) | thresholds})
            self._set_policy()

    def note(self, **facts: object) -> None:
        with self.lock:
            self.store.write("facts", facts)
            self.facts |= facts
            self.revision += 1

    def edit(self, given: Sequence[object]) -> list[Json]:
        """All or none. Gives each photo's annotations before and after, which undo needs."""
        with self.lock:
            changes, edited, removals = [], dict[Entry, Annotations](), {}
            for edit in (check_fields(each, EDIT_FIELDS, {"photo", "action"}) for each in given):
                require_one_of("action", edit["action"], ACTIONS)
                entry = self.entry(edit["photo"])
                if edit["action"] in ("remove", "restore"):
                    removals[entry.photo.name] = edit["action"] == "remove"
                    continue
                self.inspect([entry])
                before = edited.get(entry) or entry.known or Annotations()
                edited[entry] = after = self._editor(entry, edit).apply(edit, before)
                changes.append(
                    {"photo": entry.id, "before": asdict(before), "after": asdict(after)}
                )
            self.hold(edited, self._possible(removals))
            self.edited_at, self.error = time.monotonic(), ""
            if self.facts.get("restored"):
                self.note(restored=False)
            return changes

    def hold(self, edited: dict[Entry, Annotations], removals: dict[str, bool]) -> None:
        """Keep them on disk until the model has learned them."""
        by_digest = {str(entry.digest): each for entry, each in edited.items()}
        names = {str(entry.digest): entry.photo.name for entry in edited}
        rows = {
            digest: {"name": names[digest], "json": annotations_to_bytes({digest: each}).decode()}
            for digest, each in by_digest.items()
        }
        with self.lock:
            self.store.write("edits", rows)
            self.store.write("removals", removals)
            self.edits, self.edited_names = self.edits | by_digest, self.edited_names | names
            self.removals = self.removals | removals
            for entry in self.entries.values():
                if entry.digest in by_digest:
                    entry.known = self._known(entry)
            if removals:
                self._set_policy()
            self.revision += 1

    def settle(self) -> None:
        """Forget the edits that the model holds. Not while it is learning, which may undo that."""
        with self.lock:
            config, excluded = self.basis.config, set(self.basis.config.excluded_photos)
            held = {
                k for k, v in self.edits.items() if v == config.annotations.get(k, Annotations())
            }
            agreed = {name for name, gone in self.removals.items() if gone == (name in excluded)}
            self.store.remove("edits", held)
            self.store.remove("removals", agreed)
            self.edits = {k: v for k, v in self.edits.items() if k not in held}
            self.removals = {k: v for k, v in self.removals.items() if k not in agreed}
            self.revision += bool(held or agreed)

    def predicted(self, predictions: dict[Entry, Prediction]) -> None:
        self.store.write("predictions", {e.photo.name: p.to_json() for e, p in predictions.items()})
        with self.lock:
            for entry, prediction in predictions.items():
                entry.prediction = prediction
                entry.known = self._known(entry)
            self.revision += 1

    def is_stale(self, entry: Entry) -> bool:
        return entry.prediction.model != self.basis.version and not entry.prediction.problem

    def is_pending(self, entry: Entry) -> bool:
        """No model has been run on it yet."""
        return self.is_stale(entry) and not entry.prediction.model

    def _possible(self, removals: dict[str, bool]) -> dict[str, bool]:
        def reason(name: str) -> str:
            return self.entries[photo_id(name)].labelled(self.policy).left_out

        possible = {k: gone for k, gone in removals.items() if gone or reason(k) == "excluded"}
        if not possible and (stuck := next(filter(reason, removals), None)):
            raise SightloreError(
                f"You did not leave out {stuck} itself ({reason(stuck)}). Check it in the editor, "
                "or restore what it went with."
            )
        return possible

    def _known(self, entry: Entry) -> Annotations | None:
        digest = entry.digest or ""
        known = self.edits.get(digest) or self.basis.config.annotations.get(digest)
        if known == Annotations():
            return None
        return entry.known if known == entry.known else known

    def _editor(self, entry: Entry, edit: Json) -> Editor:
        own, name = entry.prediction, entry.photo.name
        if own.problem:
            raise SightloreError(f"{name} cannot be edited ({own.problem}).")
        if edit["action"] == "complete" and "boxes" not in edit and self.is_pending(entry):
            raise SightloreError(f"The boxes of {name} are still being found. Try again shortly.")
        sure = [d for d in own.detections if d.score >= self.policy.threshold(d.concept)]
        return Editor(self.basis.config.concepts, (own.width, own.height), sure)

    def _state(self) -> object:
        return self.workspace.state(self.name) if (self.folder / MANIFEST).is_file() else None

    def _read_basis(self) -> Basis:
        if not (state := self._state()):
            if "order" not in self.facts:
                raise Missing(f"There is no model {self.name!r}.")
            return Basis(draft_config(self.facts["order"], self.workspace))
        version = hashlib.sha256((self.folder / MANIFEST).read_bytes()).hexdigest()[:16]
        model, (config, moved_to) = (
            self.workspace.model(self.name),
            self.workspace.located(self.name),
        )
        names = {str(photo.path): photo.name for photo in self.workspace.config(self.name).photos}
        suggested = []
        with suppress(SightloreError):  # older formats keep no doubts
            suggested = [names.get(each.file, "") for each in suggest(self.folder, SUGGESTED)]
        return Basis(config, model, state, version, moved_to, suggested)

    def _photos(self, basis: Basis) -> list[Photo]:
        """Listing a large folder takes seconds, so that is not repeated for each new model."""
        config, before = basis.config, self.basis.config if self.entries else None
        if not basis.model:
            return config.photos
        if before and (before.photos, before.excluded_phrases) == (
            config.photos,
            config.excluded_phrases,
        ):
            return [entry.photo for entry in self.entries.values()]
        return whole_collection(config)

    def _adopt(self, basis: Basis) -> None:
        earlier = {entry.photo.name: entry for entry in self.entries.values()}
        stored = {} if earlier else self.store.read("predictions")
        entries, edited = [], set(self.edited_names.values())
        for photo in self._photos(basis):
            if not ((entry := earlier.get(photo.name)) and entry.photo.path == photo.path):
                kept = stored.get(photo.name)
                entry = Entry(photo, Prediction.from_json(kept) if kept else Prediction())
                if basis.model or photo.name in edited:
                    entry.look_again()
            elif basis.model and not entry.digest:
                entry.look_again()
            entries.append(entry)
        policy = Policy.of(basis.model, {}, "all") if basis.model else Policy({})
        with self.lock:
            self.basis, self._learned_policy = basis, policy
            self.entries = {
                entry.id: entry for entry in sorted(entries, key=lambda e: e.photo.name)
            }
            for entry in entries:
                entry.known = self._known(entry)
            self._set_policy()
            self._record_estimates()
            self.revision += 1

    def _set_policy(self) -> None:
        learned = self._learned_policy
        dropped = {k: v for k, v in learned.dropped.items() if k not in self.removals}
        self.policy: Policy = replace(
            learned,
            thresholds=self.facts.get("thresholds", {}),
            only_sure=self.facts.get("keep", usual_keep(self.basis.config.source)) == "sure",
            dropped=dropped | {name: "excluded" for name, gone in self.removals.items() if gone},
        )

    def _record_estimates(self) -> None:
        concepts = self.basis.model.concepts if self.basis.model else []
        estimates = {each.name: asdict(each.estimate) for each in concepts if each.estimate}
        history = self.facts.get("history", [])
        if estimates and not (history and history[-1]["concepts"] == estimates):
            checked = sum(each.complete for each in self.basis.config.annotations.values())
            self.note(history=[*history, {"checked": checked, "concepts": estimates}][-HISTORY:])
