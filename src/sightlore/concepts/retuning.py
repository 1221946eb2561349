"""A tuned model's first answer to a correction, which takes seconds."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.annotations import Annotations, count_boxes, count_changes
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.sources.screening import photo_digests
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import start_run
from sightlore.concepts.training.doubt import review_queue
from sightlore.concepts.tuning.run import retune

PRIOR_BOXES = 5  # what the word, the text and the unboxed photos are worth
WORTH_TUNING, MOST_MOVED = 0.15, 0.5


def save_retuned(
    stored: storage.StoredModel,
    config: TrainingConfig,
    encoder: str,
    source: Path,
    folder: Path,
    reporter: Reporter,
) -> bool:
    """Its variants and its atlas stay as they were.

    Returns whether the corrections so far call for tuning in full. That starts afresh, so it would
    change the model by more than a box or two can teach."""
    assert stored.ensemble
    run, places = start_run(config, encoder, reporter), stored.ensemble.settings.concepts
    names, before = (
        [stored.concepts[k].name for k in places],
        count_boxes(stored.annotations.values()),
    )
    changes = {
        name: count_changes(stored.annotations, config.annotations, name)
        for name in config.concepts
    }
    shares = np.array([changes.pop(name) / (before[name] + PRIOR_BOXES) for name in names])
    changed = shares + (stored.ensemble.settings.changed or 0)
    ensemble = replace(
        stored.ensemble, settings=replace(stored.ensemble.settings, changed=changed.tolist())
    )
    digests = photo_digests([run.collection.photos[k] for k in run.collection.annotations])
    fresh = {
        photo
        for (photo, known), digest in zip(run.collection.annotations.items(), digests, strict=True)
        if known.complete and not stored.annotations.get(digest or "", Annotations()).complete
    }
    share = min(float(shares.mean()), MOST_MOVED)
    tuned = retune(list(map(Term.parse, names)), ensemble, share, fresh, run)
    drawn = count_boxes(run.collection.annotations.values())
    concepts = [replace(concept, boxes=drawn[concept.name]) for concept in stored.concepts]
    for k, outcomes in zip(places, tuned.held_out or (), strict=False):
        concepts[k] = replace(concepts[k], estimate=outcomes.after(concepts[k].estimate))
    model = replace(
        stored, concepts=concepts, annotations=config.annotations, ensemble=tuned.ensemble
    )
    queue = review_queue(run.collection, stored.detectors, places, tuned.found)
    parts = (
        {storage.CONFIG: config.to_bytes()}
        | storage.read_phrase_embeddings(source).to_parts()
        | queue.to_parts()
    )
    atlas = source / storage.ATLAS
    storage.save(
        model, parts, atlas.read_text("utf-8") if atlas.is_file() else "", folder, reporter
    )
    return any(changes.values()) or bool(changed.max() > WORTH_TUNING)
