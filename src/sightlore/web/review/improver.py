"""Work that nobody waits for: learning from edits, and bringing the boxes up to date."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.web.messages import failure_message
from sightlore.web.progress import ProgressReporter, Stopped
from sightlore.web.review.predicting import fetch_missing, predict, stale_entries
from sightlore.web.review.relearning import (
    checked_count,
    relearn,
    unlearned_edits,
    unlearned_removals,
)
from sightlore.web.review.state import Review
from sightlore.web.review.store import FILE, Store
from sightlore.web.workspace import Missing, Workspace

# In seconds: how long edits must rest before each kind of learning, and before they count as idle.
QUICK_AFTER, FULL_AFTER = 1.5, 30.0
PATIENCE = 20.0  # of steady editing, after which it learns without a rest
WATCHED, FORGOTTEN = 60.0, 600.0  # since a page last asked for a review
FIRST_PHOTOS = 3  # checked, with boxes, before a draft is learned
GROWTH, LEAST_GROWTH = 1.5, 5  # in checked photos, which tunes in full though edits go on
BATCH, URGENT = 256, 6  # photos


@dataclass(frozen=True)
class Task:
    kind: str
    work: Callable[[Reporter], object]
    is_outdated: Callable[[], bool] = lambda: False


class Improver:
    """It holds the open reviews. Its thread gives way to anything that pauses it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._reviews: dict[str, Review] = {}
        self._asked: set[str] = set()  # to be learned in full at once
        self._fetched: set[str] = set()
        self._learned_at = 0.0
        self._opening, self._changed = threading.RLock(), threading.Condition()
        self._pauses, self._working, self._closing = 0, False, False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()

    def drafts(self) -> list[str]:
        """Those that a person is boxing, and that have no model yet."""
        stores = sorted(self.workspace.reviews.glob(f"*/{FILE}"))
        others = {file.parent.name for file in stores} - set(self.workspace.model_names())
        return [
            n for n in sorted(others) if "order" in Store(self.workspace.reviews / n).read("facts")
        ]

    def review(self, name: str) -> Review:
        if not (review := self._reviews.get(name)):
            with self._opening:
                if name not in self.workspace.model_names() + self.drafts():
                    raise Missing(f"There is no model {name!r}.")
                review = self._reviews.get(name) or Review(name, self.workspace)
                self._reviews[name] = review
        if not review.activity:  # otherwise its task will
            review.sync()
        return review

    def ask(self, review: Review) -> None:
        if not (review.basis.model or any(each.boxes for each in review.edits.values())):
            raise SightloreError("Box an object or two first.")
        if review.basis.model and review.basis.model.agreement:
            raise SightloreError("A small model does not learn. Correct its full model.")
        review.error = ""
        self._fetched.discard(review.name)
        self._asked.add(review.name)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._changed:
            self._pauses += 1
            self._changed.wait_for(lambda: not self._working)
        try:
            yield
        finally:
            with self._changed:
                self._pauses -= 1

    @contextmanager
    def closed(self, name: str) -> Iterator[None]:
        """While paused: no other thread can open the review meanwhile."""
        with self._opening:
            self._reviews.pop(name, None)
            yield

    def _work(self) -> None:
        self._resume()
        busy = False
        while True:
            with self._changed:
                self._working = False
                self._changed.notify_all()
                if self._changed.wait_for(lambda: self._closing, timeout=0 if busy else 0.2):
                    return
                self._working = not self._pauses
            reviews = sorted(self._reviews.copy().values(), key=lambda each: -each.seen_at)
            busy = self._working and any(not each.error and self._step(each) for each in reviews)

    def _resume(self) -> None:
        """Open the reviews that had work left when the server stopped."""
        for file in self.workspace.reviews.glob(f"*/{FILE}"):
            with suppress(SightloreError, OSError):  # its page will say why
                store = Store(file.parent)
                if (
                    store.read("edits")
                    or store.read("removals")
                    or store.read("facts").get("untuned")
                ):
                    self.review(file.parent.name)

    def _step(self, review: Review) -> bool:
        def should_stop() -> bool:
            return bool(self._pauses or self._closing or (task and task.is_outdated()))

        def show(progress: dict[str, object]) -> None:
            review.activity = progress | {"kind": task and task.kind}

        try:
            if not (task := self._next_task(review)):
                if time.monotonic() - max(review.seen_at, review.opened_at) > FORGOTTEN:
                    self._reviews.pop(review.name, None)
                return False
            show({})
            task.work(ProgressReporter(should_stop, show, tuning=task.kind == "tuning"))
        except Stopped:
            pass
        except Exception as error:
            review.error = failure_message(error, self.workspace)
            self._asked.discard(review.name)
        finally:
            review.activity = None
        return True

    def _next_task(self, review: Review) -> Task | None:
        """In the order in which a person would miss them."""
        review.settle()
        now, edited_at, wanted = time.monotonic(), review.edited_at, review.wanted
        watched = bool(review.basis.model and review.seen_at and now - review.seen_at < WATCHED)
        if watched and review.name not in self._fetched:
            self._fetched.add(review.name)
            return Task("boxes", partial(fetch_missing, review))
        if watched and (urgent := list(filter(review.is_stale, wanted[:URGENT]))):
            return Task("boxes", partial(predict, review, urgent))
        in_full = partial(self._learn, review, quick=False)
        if review.name in self._asked or (_may_learn(review) and _has_outgrown_tuning(review)):
            return Task(
                "tuning", in_full, lambda: review.name not in self._asked and not _may_learn(review)
            )
        teachable = _may_learn(review) and _has_quick_lesson(review)
        if teachable and (now - edited_at > QUICK_AFTER or now - self._learned_at > PATIENCE):
            return Task("learning", partial(self._learn, review, quick=True))

        def boxes_can_wait() -> bool:
            moved_on = review.wanted is not wanted and any(map(review.is_stale, review.wanted))
            rested = teachable and time.monotonic() - edited_at > QUICK_AFTER
            return moved_on or rested or review.edited_at != edited_at or review.name in self._asked

        if watched and (stale := stale_entries(review)):
            return Task("boxes", partial(predict, review, stale[:BATCH]), boxes_can_wait)
        unfinished = review.facts.get("untuned") or unlearned_removals(review)
        if _may_learn(review) and unfinished and now - edited_at > FULL_AFTER:
            return Task(
                "tuning", in_full, lambda: review.edited_at != edited_at or not _may_learn(review)
            )
        return None

    def _learn(self, review: Review, reporter: Reporter, *, quick: bool) -> None:
        relearn(review, reporter, quick=quick)
        self._learned_at = time.monotonic()
        if not quick:
            self._asked.discard(review.name)
            review.note(restored=False)


def _may_learn(review: Review) -> bool:
    small = review.basis.model and review.basis.model.agreement
    return not (small or review.facts.get("paused") or review.facts.get("restored"))


def _has_quick_lesson(review: Review) -> bool:
    model, edits = review.basis.model, unlearned_edits(review).values()
    if not model:
        return sum(bool(each.boxes and each.complete) for each in edits) >= FIRST_PHOTOS
    return bool(edits or (unlearned_removals(review) and not model.is_tuned))


def _has_outgrown_tuning(review: Review) -> bool:
    """Only full tuning teaches the dense network, so steady edits must not starve it."""
    before = review.facts.get("tuned_on", 0)
    enough = max(GROWTH * before, before + LEAST_GROWTH)
    return bool(review.facts.get("untuned")) and checked_count(review) >= enough
