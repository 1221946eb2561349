"""LEVAN from top to bottom. `learn` and `revise` both end here.

photos -> regions -> grounding -> phrases -> prune -> merge -> components -> detector
                            `-> tuning, where the boxes or the photos call for it ------^
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.detection.distinctions import DistinctionHead
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.model import Model
from sightlore.concepts.records import Concept, Unlearned
from sightlore.concepts.reports.atlas import render_atlas
from sightlore.concepts.text.candidates import propose_phrases
from sightlore.concepts.training.collection import TrainingRun, start_run
from sightlore.concepts.training.components import Background, components_help, learn_components
from sightlore.concepts.training.doubt import review_queue
from sightlore.concepts.training.exclusive import exclusive_concepts
from sightlore.concepts.training.locating import locate, locate_all, told_apart
from sightlore.concepts.training.nouns import nouns_of
from sightlore.concepts.training.parts import find_parts
from sightlore.concepts.training.periods import find_periods, year_of
from sightlore.concepts.training.phrase_embeddings import embed_phrases
from sightlore.concepts.training.placing import as_tuned
from sightlore.concepts.training.pruning import keep_visual, memberships
from sightlore.concepts.training.recalibration import recalibrated
from sightlore.concepts.training.results import LearnedConcept, Localisation, Vocabulary
from sightlore.concepts.training.rivals import find_look_alikes, find_vetoes
from sightlore.concepts.training.summary import build_detector, describe_concept
from sightlore.concepts.training.tuning_need import choose_tuned, needs_every_region
from sightlore.concepts.training.variants import (
    TrainedVariant,
    merge_lookalikes,
    plain_variant,
    train_variants,
)
from sightlore.concepts.training.zero_shot import search_by_look

if TYPE_CHECKING:  # it loads PyTorch, which most models never need
    from sightlore.concepts.tuning.tuner import Tuned


def train_model(
    config: TrainingConfig,
    encoder: str,
    folder: Path,
    reporter: Reporter,
    *,
    quick: bool = False,
    earlier: Sequence[Concept] = (),
) -> Model:
    """Screen the photos and encode each once. Unless tuning is called for, all that follows is
    linear in their regions."""
    names = {each.name: [variant.name for variant in each.variants[1:]] for each in earlier}
    run = replace(start_run(config, encoder, reporter), earlier=names)
    found, reasons = locate_all(run)
    if isinstance(run.encoder, OwlVit) and needs_every_region(found, run):
        from sightlore.concepts.tuning.multiple_instance import ground_in_tokens

        for term, grounding in ground_in_tokens(found, run).items():
            found[term] = locate(term, run, grounding)
            reasons.pop(term, None)
    located, unlearned = told_apart(found, reasons, run)
    if not located:
        raise SightloreError(" ".join(each.reason for each in unlearned))
    located, tuned = tune_where_needed(located, run, quick)
    concepts = run.for_each(partial(learn_concept, run=run), located, "Learning variants")
    _save(concepts, unlearned, tuned, run, folder)
    return Model(folder, None, reporter)


def tune_where_needed(
    located: list[Localisation], run: TrainingRun, quick: bool
) -> tuple[list[Localisation], "Tuned | None"]:
    """Where a classifier of regions will not do, learn where things are as well."""
    has_complete = any(each.complete for each in run.collection.annotations.values())
    places = choose_tuned([each.evidence for each in located])
    if any(each.evidence.self_trained for each in located):
        places = [k for k, e in enumerate(located) if e.evidence.self_trained or e.evidence.fit]
    if not places or not (has_complete or isinstance(run.encoder, OwlVit)):
        return list(map(recalibrated, located)), None
    from sightlore.concepts.tuning.run import tune

    tuned = tune([located[k] for k in places], places, run, quick)
    located = [each if k in places else recalibrated(each) for k, each in enumerate(located)]
    for label, k in enumerate(places):
        held_out = tuned.held_out[label] if tuned.held_out else None
        located[k] = as_tuned(located[k], label, tuned.found, held_out, run)
    return located, tuned


def learn_concept(located: Localisation, run: TrainingRun) -> LearnedConcept:
    term, instances, table = located.term, located.instances, run.collection.table
    noun = nouns_of(run.encoder).nearest(instances.features, run.encoder.scales.text.similar_noun)
    vocabulary = phrases_in_text(located, run)
    if located.grounding.word_trusted and not (
        vocabulary.visual or located.qualified or located.tuned
    ):
        vocabulary = search_by_look(term, noun, vocabulary, run)
    run.reporter.announce(term.name, "pruned", [phrase.text for phrase in vocabulary.visual])

    groups, unmerged = merge_lookalikes(
        vocabulary.visual, run.config.max_variants, run.earlier.get(term.name, ())
    )
    run.reporter.announce(term.name, "variants", [group.phrases[0] for group in groups])
    examined = vocabulary.examined
    photos = [run.collection.photos[photo] for photo in examined.photos[examined.best]]
    years = [year_of(photo, run.config.periods) for photo in photos]
    periods, timeless = find_periods(term, years, examined.ridge)
    variants = [plain_variant(term, instances), *train_variants(groups + periods, examined)]

    components = train_components(located, variants, run)
    learned = LearnedConcept(located, vocabulary, variants, unmerged + timeless, components)
    if not noun or located.tuned:
        return learned
    is_kind = located.qualified and isinstance(located.qualified.head, DistinctionHead)
    return replace(
        learned,
        parts=[] if is_kind else find_parts(table, instances, noun, run.encoder),
        vetoes=find_vetoes(table, instances, noun, run.encoder),
        look_alikes=find_look_alikes(table, instances, noun, term, run.encoder),
    )


def phrases_in_text(located: Localisation, run: TrainingRun) -> Vocabulary:
    """Propose phrases from the text and from ngrams, and prune those that are not visual."""
    term, instances, photos = located.term, located.instances, run.collection.photos
    shown = instances.photos[instances.best]
    texts = {photo: photos[photo].texts for photo in shown.tolist()}
    phrases = propose_phrases(term, texts, run.config.ngrams[term.name])
    run.reporter.announce(term.name, "phrases", names := [phrase.text for phrase in phrases])
    members = memberships(phrases, shown, len(photos))
    visual, dropped = keep_visual(names, members, instances.ridge, run.earlier.get(term.name, ()))
    return Vocabulary(phrases, members, visual, dropped, instances)


def train_components(
    located: Localisation, variants: list[TrainedVariant], run: TrainingRun
) -> list[list[Linear]]:
    """Cluster each variant's boxes, train a classifier on each cluster, then prune and merge."""
    table = run.collection.table
    # An actor's box looks like any other actor's, and the ensemble has no use for components.
    if (
        located.qualified
        or located.tuned
        or not components_help(table, located.grounding, variants[0].instances.rows)
    ):
        return [[] for _ in variants]
    background = Background.of(table, located.grounding)
    tracked = run.reporter.track(variants, f"Training {located.term.name}", len(variants))
    return [learn_components(table, variant.instances.rows, background) for variant in tracked]


def _save(
    concepts: list[LearnedConcept],
    unlearned: list[Unlearned],
    tuned: "Tuned | None",
    run: TrainingRun,
    folder: Path,
) -> None:
    excludes = exclusive_concepts([concept.located for concept in concepts], run)
    detectors = list(map(build_detector, concepts, excludes))
    opinion = run.second_opinion if any(detector.opinion for detector in detectors) else None
    model = storage.StoredModel(
        encoder=run.encoder.name,
        fingerprint=run.encoder.fingerprint,
        fast=run.config.fast,
        concepts=[describe_concept(concept, run) for concept in concepts],
        detectors=detectors,
        dropped_photos=run.collection.dropped,
        unlearned=unlearned,
        annotations=run.config.annotations,
        ensemble=tuned.ensemble if tuned else None,
        second_opinion=opinion.fingerprint if opinion else None,
    )
    embeddings = embed_phrases(concepts, run.collection.table)
    photos = {photo.name: photo for photo in run.collection.photos}
    atlas = render_atlas(
        model.concepts, model.dropped_photos, photos, embeddings, run.config.notice
    )
    ensemble, found = (tuned.ensemble.settings.concepts, tuned.found) if tuned else ([], {})
    queue = review_queue(run.collection, model.detectors, ensemble, found)
    parts = {storage.CONFIG: run.config.to_bytes()} | embeddings.to_parts() | queue.to_parts()
    run.reporter.check()
    storage.save(model, parts, atlas, folder, run.reporter)
