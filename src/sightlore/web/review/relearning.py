"""Teaching a model a review's edits, and going back to the model before."""

from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike, write_whole
from sightlore.common.locks import wait_for_lock
from sightlore.common.model_folder import MANIFEST
from sightlore.common.reporting import Reporter
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.learn import learn
from sightlore.concepts.revise import revise
from sightlore.web.orders import options_of
from sightlore.web.review.state import Review
from sightlore.web.workspace import QUIET

PREVIOUS = "previous"


def unlearned_edits(review: Review) -> dict[PathLike, Annotations]:
    """An edit of a photo that is gone waits for it."""
    with review.lock:
        edits, entries = review.edits, review.entries.values() if review.edits else ()
        return {e.photo.path: edits[e.digest] for e in entries if e.digest and e.digest in edits}


def unlearned_removals(review: Review) -> dict[str, bool]:
    """A model can exclude only the photos that it lists."""
    listed = review.basis.config.photos if review.removals and review.basis.model else ()
    return {p.name: review.removals[p.name] for p in listed if p.name in review.removals}


def relearn(review: Review, reporter: Reporter, **options: Any) -> None:
    """`options` are those of `revise`. The edits go with them."""
    review.sync()
    review.settle()
    with review.lock:
        review.inspect([e for e in review.entries.values() if e.digest in review.edits])
    model, edits, quick = review.basis.model, unlearned_edits(review), options.get("quick", False)
    # Removing a photo makes a tuned model tune in full, so a quick answer does without.
    removals = {} if quick and model and model.is_tuned else unlearned_removals(review)
    for option, wanted in (("exclude_photos", True), ("restore", False)):
        options[option] = [
            *options.get(option, ()),
            *(k for k in removals if removals[k] == wanted),
        ]
    before, version = read_model_files(review.folder), review.basis.version
    try:
        if model:
            moved = review.basis.moved_to
            revise(review.folder, annotations=edits, photos=moved, reporter=reporter, **options)
        else:
            first = options_of(review.facts["order"], review.workspace) | {"quick": quick}
            encoder = review.workspace.encoder
            learn(**first, annotations=edits, out=review.folder, encoder=encoder, reporter=reporter)
    finally:
        review.sync()
        review.settle()
        if review.basis.version != version:
            _write_model_files(review.store.folder / PREVIOUS, before)
            review.note(untuned=bool(review.basis.model and review.basis.model.is_tuned))
    if not (quick and model and model.is_tuned):
        review.note(tuned_on=checked_count(review))
    if not quick:
        review.note(untuned=False)


def checked_count(review: Review) -> int:
    return sum(each.complete for each in review.basis.config.annotations.values())


def can_restore(review: Review) -> bool:
    return (review.store.folder / PREVIOUS / MANIFEST).is_file()


def restore(review: Review) -> None:
    """Swap the model with the one before. Every edit stays, and waits to be learned again."""
    if not can_restore(review):
        raise SightloreError("There is no earlier model to restore.")
    previous = review.store.folder / PREVIOUS
    with wait_for_lock(review.folder, QUIET), review.lock:
        review.sync()
        older, newer = read_model_files(previous), read_model_files(review.folder)
        known = {e: e.known or Annotations() for e in review.entries.values() if e.digest}
        removed = {name for name, why in review.policy.dropped.items() if why == "excluded"}
        review.hold({e: each for e, each in known.items() if e.known}, dict.fromkeys(removed, True))
        _write_model_files(review.folder, older)
        _write_model_files(previous, newer)
        review.sync()
        # What a person has since taken back must not return with the older model.
        returned = set(review.basis.config.excluded_photos) - removed
        review.hold(
            {e: each for e, each in known.items() if e.known and e.known != each},
            dict.fromkeys(returned, False),
        )
        review.settle()
        review.note(restored=True, untuned=False)


def read_model_files(folder: Path) -> dict[str, bytes]:
    """The manifest comes last, as it must when they are written."""
    if not (folder / MANIFEST).is_file():
        return {}
    with wait_for_lock(folder, QUIET):
        files = sorted(folder.glob("[!.]*"), key=lambda file: file.name == MANIFEST)
        return {file.name: file.read_bytes() for file in files if file.is_file()}


def _write_model_files(folder: Path, files: dict[str, bytes]) -> None:
    write_whole({folder / name: content for name, content in files.items()})
    for file in folder.glob(f"*-{'[0-9a-f]' * 16}.*"):
        if file.name not in files:
            file.unlink()
