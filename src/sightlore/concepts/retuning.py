"""A tuned model's first answer to a correction, which takes seconds."""

from dataclasses import replace
from pathlib import Path

from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.annotations import count_boxes
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import start_run
from sightlore.concepts.training.doubt import review_queue
from sightlore.concepts.tuning.run import retune


def save_retuned(
    stored: storage.StoredModel,
    config: TrainingConfig,
    encoder: str,
    source: Path,
    folder: Path,
    reporter: Reporter,
) -> None:
    """Its variants, its estimates and its atlas stay as they were."""
    assert stored.ensemble
    run, places = start_run(config, encoder, reporter), stored.ensemble.settings.concepts
    tuned = retune([Term.parse(stored.concepts[k].name) for k in places], stored.ensemble, run)
    drawn = count_boxes(run.collection.annotations.values())
    concepts = [replace(concept, boxes=drawn[concept.name]) for concept in stored.concepts]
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
