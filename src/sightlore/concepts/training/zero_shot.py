"""Finding each phrase's photos by look, for collections whose text does not say.

The second encoder picks them, as the first barely knows attributes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.concepts.detection.second_look import IN_CONTEXT
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.candidates import distinct
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.general import general_phrases
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.pruning import MIN_PHRASE_PHOTOS, VisualPhrase
from sightlore.concepts.training.ranking import area_under_curve
from sightlore.concepts.training.results import Vocabulary
from sightlore.concepts.training.second_opinion import ask

FEWEST_PHOTOS, MOST_PHOTOS = 3 * MIN_PHRASE_PHOTOS, 400
MOST_NGRAMS = 100
FAINT_THING = 1.0  # logits under even odds, from which a thing counts as seen
LEAST_SHARE = 0.035
# In cosines: over the plain noun; over the photo's usual phrase; under the best of its relation.
PREFERRED, STANDS_OUT, RUNNER_UP = 0.01, 0.018, 0.004


def search_by_look(
    term: Term, noun: str | None, in_text: Vocabulary, run: TrainingRun
) -> Vocabulary:
    """With the built-in phrases and the ngrams'. Any that the text dropped gets a new verdict."""
    instances, exclusions = in_text.examined, Exclusions(run.config.excluded_phrases, [term])
    if len(instances.best) < FEWEST_PHOTOS or not run.config.max_variants:
        return in_text
    phrases = distinct([*general_phrases(term, noun), *run.config.ngrams[term.name][:MOST_NGRAMS]])
    phrases = [phrase for phrase in phrases if not exclusions.covers(term, phrase)]
    texts, examined = [phrase.text for phrase in phrases], _surest(instances)
    best = examined.best
    cosines = ask(run, examined.photos[best], examined.boxes[best], [term.noun, *texts], IN_CONTEXT)
    if cosines is None:
        return in_text
    relations = np.array([f"{p.key.relation} {p.text.startswith(term.noun)}" for p in phrases])
    possible = _possible(phrases, examined, run)
    members = _members(cosines[:, 1:] - cosines[:, :1], relations, possible)

    # A phrase that wins only a few of many photos has mostly won them by luck.
    counts, fewest = members.sum(axis=0), max(MIN_PHRASE_PHOTOS, round(LEAST_SHARE * len(best)))
    enough = np.where(np.isin(texts, run.earlier.get(term.name, ())), MIN_PHRASE_PHOTOS, fewest)
    found = np.flatnonzero((counts >= enough) & (counts <= len(best) - MIN_PHRASE_PHOTOS))
    scores = examined.ridge.held_out(members.astype(np.float32))
    quality = (2 * area_under_curve(scores, members) - 1).clip(0.1)
    visual = [VisualPhrase(texts[k], members[:, k], scores[:, k], quality[k], True) for k in found]
    dropped = [each for each in in_text.dropped if each.phrase not in texts] + [
        DroppedPhrase(
            text, f"searched by look: in {counts[k]} of {len(best)} photos, needs {fewest}"
        )
        for k, text in enumerate(texts)
        if k not in found
    ]
    return replace(in_text, visual=visual, dropped=dropped, examined=examined)


def _surest(instances: Instances) -> Instances:
    best = instances.best[np.argsort(-instances.scores[instances.best], kind="stable")]
    return instances.take(np.isin(instances.photos, instances.photos[best[:MOST_PHOTOS]]))


def _possible(phrases: Sequence[Phrase], instances: Instances, run: TrainingRun) -> Bools:
    """(photos, phrases). The second encoder cannot count, and imagines likely companions. So the
    first must see two, or see the thing."""
    photos, counts = np.unique(instances.photos, return_counts=True)
    possible = np.ones((len(photos), len(phrases)), bool)
    possible[:, [p.key.lemma == "two" for p in phrases]] = counts[:, None] == 2
    things = {k: p.key.lemma for k, p in enumerate(phrases) if p.key.relation == "with"}
    if things:
        table = run.collection.table.select(photos)
        seen = table.max_by_photo(
            table.logits(run.encoder.queries(list(things.values()), quick=True))
        )
        possible[:, list(things)] = seen > run.encoder.scales.text.attached.middle - FAINT_THING
    return possible


def _members(margins: Floats, relations: np.ndarray, possible: Bools) -> Bools:
    """(photos, phrases). Colours compete with colours, actions with actions, places with places."""
    # Some photos like any longer phrase, and some phrases suit any photo.
    lean = margins - np.median(margins, axis=1, keepdims=True)
    lean -= np.median(lean, axis=0)
    members = (margins > PREFERRED) & (lean > STANDS_OUT) & possible
    for relation in np.unique(relations):
        own = margins[:, relations == relation]
        members[:, relations == relation] &= own > own.max(axis=1, keepdims=True) - RUNNER_UP
    return np.asarray(members)
