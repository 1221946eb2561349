"""Where each concept is in the photos."""

from collections.abc import Mapping

from threadpoolctl import threadpool_limits

from sightlore.common.defaults import SERVICES
from sightlore.concepts.records import Unlearned
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Qualified, learn_actions
from sightlore.concepts.training.coincidence import coinciding
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.evidence import weigh_evidence
from sightlore.concepts.training.grounding import Grounding, NotLearnable
from sightlore.concepts.training.instances import find_instances
from sightlore.concepts.training.placing import obeying_annotations
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.senses import find_senses, keep_sense

Located = dict[Term, Localisation]


def locate_all(run: TrainingRun) -> tuple[Located, dict[Term, str]]:
    """A concept that cannot be learned does not lose the others. It gets a reason."""
    with threadpool_limits(1):
        actions = learn_actions(run.collection.named, run.collection.table, run.encoder)

    def attempt(term: Term) -> Localisation | str:
        try:
            return locate(term, run, actions.get(term))
        except NotLearnable as error:
            return str(error)

    results = dict(zip(run.terms, run.for_each(attempt, run.terms, "Learning"), strict=True))
    return (
        {term: each for term, each in results.items() if not isinstance(each, str)},
        {term: each for term, each in results.items() if isinstance(each, str)},
    )


def locate(
    term: Term, run: TrainingRun, found: Qualified | Grounding | None = None
) -> Localisation:
    """Choose a sense of the word, tie it to regions, and box it in each photo that shows it.

    `found` is what an earlier step has made of the word and the text."""
    collection, named, senses = run.collection, run.collection.named[term], []
    # A folder's owner chose its photos, however unlike each other they are.
    if run.config.source in SERVICES:
        senses = find_senses(term, collection.photos, collection.table, named, run.encoder.scales)
        named = keep_sense(term, named, senses, run.config.sense)
    evidence = weigh_evidence(term, named, found, run)
    qualifier = evidence.qualified.head if evidence.qualified else None
    instances = find_instances(collection.table, evidence.grounding, qualifier)
    instances = obeying_annotations(instances, term, run)
    if not len(instances.rows):
        raise NotLearnable(
            f'Every box found for "{term.name}" is ruled out by the annotations. Draw one.'
        )
    return Localisation(term, senses, named, evidence, instances)


def told_apart(
    located: Located, reasons: Mapping[Term, str], run: TrainingRun
) -> tuple[list[Localisation], list[Unlearned]]:
    """In the order that they were asked for, less those that came to the same boxes."""
    plain, why = [e for e in located.values() if not e.evidence.self_trained], dict(reasons)
    for place, others in coinciding(plain).items():
        term, names = plain[place].term, ", ".join(f'"{name}"' for name in others)
        why[term] = (
            f'Nothing tells "{term.name}" from {names} in these photos. Box one of each with '
            "--example PHOTO@x0,y0,x1,y1:CONCEPT."
        )
    kept = [located[term] for term in run.terms if term not in why]
    return kept, [Unlearned(term.name, why[term]) for term in run.terms if term in why]
