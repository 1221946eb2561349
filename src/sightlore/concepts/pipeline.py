"""LEVAN from top to bottom. `learn` and `revise` both end here.

photos -> regions -> grounding -> phrases -> prune -> merge -> components -> detector
"""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sightlore.common.defaults import SERVICES
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.model import Model
from sightlore.concepts.reports.atlas import render_atlas
from sightlore.concepts.text.candidates import propose_phrases
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Action, learn_actions
from sightlore.concepts.training.collection import TrainingRun, start_run
from sightlore.concepts.training.components import Background, learn_components
from sightlore.concepts.training.examples import ground_with_examples
from sightlore.concepts.training.instances import find_instances
from sightlore.concepts.training.parts import find_parts, find_vetoes
from sightlore.concepts.training.periods import find_periods, year_of
from sightlore.concepts.training.phrase_embeddings import embed_phrases
from sightlore.concepts.training.pruning import keep_visual, memberships
from sightlore.concepts.training.results import LearnedConcept, Localisation, Vocabulary
from sightlore.concepts.training.senses import find_senses, keep_sense
from sightlore.concepts.training.summary import build_detector, describe_concept
from sightlore.concepts.training.variants import TrainedVariant, merge_lookalikes, train_variants
from sightlore.concepts.training.zero_shot import zero_shot_phrases


def train_model(config: TrainingConfig, encoder: str, folder: Path, reporter: Reporter) -> Model:
    """Screen the photos and encode each once. All that follows is linear in their regions."""
    run = start_run(config, encoder, reporter)
    named, table = run.collection.named, run.collection.table
    # The matrices are small, and BLAS threads spend longer waiting on each other than working.
    with threadpool_limits(1):
        actions = learn_actions(named, table, run.encoder)
        terms = reporter.track(named, "Learning", len(named))
        concepts = [learn_concept(term, actions.get(term), run) for term in terms]
    _save(concepts, run, folder)
    return Model(folder, None, reporter)


def learn_concept(term: Term, action: Action | None, run: TrainingRun) -> LearnedConcept:
    located = locate(term, action, run)
    vocabulary = find_vocabulary(located, run)

    instances = located.instances
    groups, unmerged = merge_lookalikes(vocabulary.visual, run.config.max_variants)
    run.reporter.announce(term.name, "variants", [group.phrases[0] for group in groups])
    photos = [run.collection.photos[photo] for photo in instances.photos[instances.best]]
    years = [year_of(photo, run.config.periods) for photo in photos]
    periods, timeless = find_periods(term, years, instances.ridge)
    variants = train_variants(term, groups + periods, instances)

    components = train_components(located, variants, run)
    parts = find_parts(run.collection.table, instances, run.encoder)
    vetoes = find_vetoes(instances, run.encoder)
    return LearnedConcept(
        located, vocabulary, variants, unmerged + timeless, components, parts, vetoes
    )


def locate(term: Term, action: Action | None, run: TrainingRun) -> Localisation:
    """Choose a sense of the word, tie it to regions, and box it in each photo that shows it."""
    collection, named, senses = run.collection, run.collection.named[term], []
    # A folder's owner chose its photos, however unlike each other they are.
    if run.config.source in SERVICES:
        senses = find_senses(term, collection.photos, collection.table, named, run.encoder.scales)
        named = keep_sense(term, named, senses, run.config.sense)
    grounding = action.grounding if action else ground_with_examples(term, named, run)
    instances = find_instances(collection.table, grounding, action.head if action else None)
    return Localisation(term, senses, named, action, grounding, instances)


def find_vocabulary(located: Localisation, run: TrainingRun) -> Vocabulary:
    """Propose phrases from the text and from ngrams, and prune those that are not visual."""
    term, instances, photos = located.term, located.instances, run.collection.photos
    shown = np.flatnonzero(located.grounding.shown)
    texts = {photo: photos[photo].texts for photo in shown.tolist()}
    phrases = propose_phrases(term, texts, run.config.ngrams[term.name])
    run.reporter.announce(term.name, "phrases", names := [phrase.text for phrase in phrases])

    members = memberships(phrases, shown, len(photos))
    visual, dropped = keep_visual(names, members, instances.ridge)
    if not visual and located.grounding.word_trusted and not located.action:
        visual, dropped = zero_shot_phrases(term, instances, dropped, run)
    run.reporter.announce(term.name, "pruned", [phrase.text for phrase in visual])
    return Vocabulary(phrases, members, visual, dropped)


def train_components(
    located: Localisation, variants: list[TrainedVariant], run: TrainingRun
) -> list[list[Linear]]:
    """Cluster each variant's boxes, train a classifier on each cluster, then prune and merge."""
    if located.action:  # an actor's box looks like any other actor's
        return [[] for _ in variants]
    table, rows = run.collection.table, located.instances.rows
    background = Background.of(table, located.grounding)
    tracked = run.reporter.track(variants, f"Training {located.term.name}", len(variants))
    return [learn_components(table, rows[variant.instances], background) for variant in tracked]


def _save(concepts: list[LearnedConcept], run: TrainingRun, folder: Path) -> None:
    model = storage.StoredModel(
        encoder=run.encoder.name,
        fingerprint=run.encoder.fingerprint,
        fast=run.config.fast,
        concepts=[describe_concept(concept, run) for concept in concepts],
        detectors=list(map(build_detector, concepts)),
        dropped_photos=run.collection.dropped,
    )
    embeddings = embed_phrases(concepts, run.collection.table)
    photos = {photo.name: photo for photo in run.collection.photos}
    atlas = render_atlas(
        model.concepts, model.dropped_photos, photos, embeddings, run.config.notice
    )
    parts = {storage.CONFIG: run.config.to_bytes()} | embeddings.to_parts()
    run.reporter.check()
    storage.save(model, parts, atlas, folder, run.reporter)
