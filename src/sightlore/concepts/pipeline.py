"""LEVAN from top to bottom. `learn` and `revise` both end here.

photos -> regions -> grounding -> phrases -> prune -> merge -> components -> detector
                            `-> tuning, where a person's boxes call for it -------------^
"""

from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.model import Model
from sightlore.concepts.records import Unlearned
from sightlore.concepts.reports.atlas import render_atlas
from sightlore.concepts.text.candidates import propose_phrases
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Action, learn_actions
from sightlore.concepts.training.collection import TrainingRun, start_run
from sightlore.concepts.training.components import Background, learn_components
from sightlore.concepts.training.doubt import review_queue
from sightlore.concepts.training.evidence import choose_tuned, weigh_evidence
from sightlore.concepts.training.grounding import NotLearnable
from sightlore.concepts.training.instances import find_instances
from sightlore.concepts.training.parts import find_parts, find_vetoes
from sightlore.concepts.training.periods import find_periods, year_of
from sightlore.concepts.training.phrase_embeddings import embed_phrases
from sightlore.concepts.training.placing import as_tuned, obeying_annotations
from sightlore.concepts.training.pruning import keep_visual, memberships
from sightlore.concepts.training.results import LearnedConcept, Localisation, Vocabulary
from sightlore.concepts.training.senses import find_senses, keep_sense
from sightlore.concepts.training.summary import build_detector, describe_concept
from sightlore.concepts.training.variants import TrainedVariant, merge_lookalikes, train_variants
from sightlore.concepts.training.zero_shot import zero_shot_phrases

if TYPE_CHECKING:  # it loads PyTorch, which most models never need
    from sightlore.concepts.tuning.run import Tuned


def train_model(
    config: TrainingConfig, encoder: str, folder: Path, reporter: Reporter, *, quick: bool = False
) -> Model:
    """Screen the photos and encode each once. Unless boxes call for tuning, all that follows is
    linear in their regions."""
    run = start_run(config, encoder, reporter)
    # The matrices are small, and BLAS threads spend longer waiting on each other than working.
    with threadpool_limits(1):
        located, unlearned = locate_all(run)
    located, tuned = tune_where_needed(located, run, quick)
    with threadpool_limits(1):
        concepts = [
            learn_concept(each, run)
            for each in reporter.track(located, "Learning variants", len(located))
        ]
    _save(concepts, unlearned, tuned, run, folder)
    return Model(folder, None, reporter)


def locate_all(run: TrainingRun) -> tuple[list[Localisation], list[Unlearned]]:
    """A concept that cannot be learned does not lose the others."""
    actions = learn_actions(run.collection.named, run.collection.table, run.encoder)
    located, unlearned = [], []
    for term in run.reporter.track(run.terms, "Learning", len(run.terms)):
        try:
            located.append(locate(term, actions.get(term), run))
        except NotLearnable as error:
            unlearned.append(Unlearned(term.name, str(error)))
    if not located:
        raise SightloreError(" ".join(each.reason for each in unlearned))
    return located, unlearned


def tune_where_needed(
    located: list[Localisation], run: TrainingRun, quick: bool
) -> tuple[list[Localisation], "Tuned | None"]:
    """Where a classifier of regions fails a person's boxes, learn where things are as well."""
    has_complete = any(each.complete for each in run.collection.annotations.values())
    evidence = [each.evidence for each in located]
    starts = {k: start for k in choose_tuned(evidence) if (start := evidence[k].start)}
    if not starts or not (has_complete or isinstance(run.encoder, OwlVit)):
        return located, None
    from sightlore.concepts.tuning.run import tune

    terms = [located[k].term for k in starts]
    tuned = tune(terms, list(starts), Linear.stack(list(starts.values())), run, quick)
    for label, k in enumerate(starts):
        located[k] = as_tuned(
            located[k], label, tuned.found, tuned.held_out[label] if tuned.held_out else None, run
        )
    return located, tuned


def learn_concept(located: Localisation, run: TrainingRun) -> LearnedConcept:
    term, vocabulary = located.term, find_vocabulary(located, run)

    instances = located.instances
    groups, unmerged = merge_lookalikes(vocabulary.visual, run.config.max_variants)
    run.reporter.announce(term.name, "variants", [group.phrases[0] for group in groups])
    photos = [run.collection.photos[photo] for photo in instances.photos[instances.best]]
    years = [year_of(photo, run.config.periods) for photo in photos]
    periods, timeless = find_periods(term, years, instances.ridge)
    variants = train_variants(term, groups + periods, instances)

    components = train_components(located, variants, run)
    parts = [] if located.tuned else find_parts(run.collection.table, instances, run.encoder)
    vetoes = None if located.tuned else find_vetoes(instances, run.encoder)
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
    evidence = weigh_evidence(term, named, action, run)
    instances = find_instances(
        collection.table, evidence.grounding, action.head if action else None
    )
    instances = obeying_annotations(instances, term, run)
    if not len(instances.rows):
        raise NotLearnable(
            f'Every box found for "{term.name}" is ruled out by the annotations. Draw one.'
        )
    return Localisation(term, senses, named, action, evidence, instances)


def find_vocabulary(located: Localisation, run: TrainingRun) -> Vocabulary:
    """Propose phrases from the text and from ngrams, and prune those that are not visual."""
    term, instances, photos = located.term, located.instances, run.collection.photos
    shown = instances.photos[instances.best]
    texts = {photo: photos[photo].texts for photo in shown.tolist()}
    phrases = propose_phrases(term, texts, run.config.ngrams[term.name])
    run.reporter.announce(term.name, "phrases", names := [phrase.text for phrase in phrases])

    members = memberships(phrases, shown, len(photos))
    visual, dropped = keep_visual(names, members, instances.ridge)
    if not visual and located.grounding.word_trusted and not (located.action or located.tuned):
        visual, dropped = zero_shot_phrases(term, instances, dropped, run)
    run.reporter.announce(term.name, "pruned", [phrase.text for phrase in visual])
    return Vocabulary(phrases, members, visual, dropped)


def train_components(
    located: Localisation, variants: list[TrainedVariant], run: TrainingRun
) -> list[list[Linear]]:
    """Cluster each variant's boxes, train a classifier on each cluster, then prune and merge."""
    # An actor's box looks like any other actor's, and the ensemble has no use for components.
    if located.action or located.tuned:
        return [[] for _ in variants]
    table, rows = run.collection.table, located.instances.rows
    background = Background.of(table, located.grounding)
    tracked = run.reporter.track(variants, f"Training {located.term.name}", len(variants))
    return [learn_components(table, rows[variant.instances], background) for variant in tracked]


def _save(
    concepts: list[LearnedConcept],
    unlearned: list[Unlearned],
    tuned: "Tuned | None",
    run: TrainingRun,
    folder: Path,
) -> None:
    model = storage.StoredModel(
        encoder=run.encoder.name,
        fingerprint=run.encoder.fingerprint,
        fast=run.config.fast,
        concepts=[describe_concept(concept, run) for concept in concepts],
        detectors=list(map(build_detector, concepts)),
        dropped_photos=run.collection.dropped,
        unlearned=unlearned,
        annotations=run.config.annotations,
        ensemble=tuned.ensemble if tuned else None,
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
