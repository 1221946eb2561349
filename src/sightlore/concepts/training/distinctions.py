"""Fine distinctions: the object comes from a noun, and its kind from the photos' text, from
something attached to it, or from a second opinion."""

from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, Floats, Ints, sigmoid, unit
from sightlore.common.boxes import area
from sightlore.concepts.detection.distinctions import DistinctionHead, distinction_features
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.text.names import Attachment, attachment_of, object_of
from sightlore.concepts.text.vocabulary import is_listed
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Qualified
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.grounding import Grounding, NotLearnable, tells_apart
from sightlore.concepts.training.instances import Instances, find_instances
from sightlore.concepts.training.logistic import Prior, fit_logistic
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ridge import Ridge
from sightlore.concepts.training.second_opinion import IN_CONTEXT, ask
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.text_query import TextQuery

MOST_OBJECTS, MOST_ASKED = 1500, 240
OTHERS_SHARE = 0.3  # with fewer other objects of the noun for each named one, the name is enough
# By how much the second encoder must prefer the name to its noun. Names of absent things reach
# the first in up to 3 of 240 objects, and the second in 1.
PREFERRED, CLEARLY_PREFERRED = 0.01, 0.02
EVIDENCE_L2 = 0.5
FAINTER = 0.8  # logits: once a noun is known to be there, fainter objects of it count


@dataclass(frozen=True)
class _Objects:
    noun: str
    grounding: Grounding
    instances: Instances


def learn_distinction(
    term: Term, named: Bools, run: TrainingRun, by_look: bool
) -> Qualified | None:
    """None if the name narrows no noun that the photos show, or if the noun will do.

    `by_look` allows a second opinion. A name that it does not bear out is refused."""
    if attachment := attachment_of(term):
        return _attached(term, attachment, run)
    if is_listed(term.noun):
        return None
    query, in_text = (
        TextQuery.of(term, run.collection.table, run.encoder),
        named.sum() >= MIN_PHOTOS,
    )
    noun = object_of(term) or query.wider_noun(named if in_text else query.candidates)
    if not (noun and (in_text or by_look) and (objects := _objects(noun, run))):
        return None
    found = objects.instances
    lean = found.features.appearance @ _direction(query, noun, run)
    if in_text:
        marks = named[found.photos]
        own, others = (len(np.unique(found.photos[m])) for m in (marks, ~marks))
        if 2 * own < named.sum() or others < max(MIN_PHOTOS, OTHERS_SHARE * own):
            return None
        prominent = found.best_of_each_photo(found.scores * np.sqrt(area(found.boxes)))
        chosen = np.union1d(prominent, np.flatnonzero(~marks))
        head = _from_labels(found, chosen, marks[chosen], _direction(query, noun, run))
        return _qualified(objects, head, named, zero_shot=False) if head else None

    chosen = np.argsort(-(found.scores + lean / max(float(lean.std()), 1e-6) / 8))[:MOST_ASKED]
    margins = _preference(term, noun, found.take(chosen), run)
    marks = margins > PREFERRED
    if marks.sum() < MIN_PHOTOS or (margins > CLEARLY_PREFERRED).sum() < MIN_PHOTOS // 2:
        raise NotLearnable(
            f'No text mentions "{term.name}", and what was found for it looks like any "{noun}". '
            f'Learn "{noun}", put the right photos in a subfolder of that name, or box a few with '
            "--example."
        )
    shown = np.isin(np.arange(len(named)), found.photos[chosen[marks]])
    decided = marks | (margins < PREFERRED / 2)
    head = _from_labels(found, chosen[decided], marks[decided], _direction(query, noun, run), False)
    assert head
    return _qualified(objects, head, shown, zero_shot=True)


def _preference(term: Term, noun: str, objects: Instances, run: TrainingRun) -> Floats:
    """By how much the second encoder prefers the name to its noun; or, where the name fits as well
    as the noun does, to the other kinds of it that are asked for."""
    kinds = [t.noun for t in run.terms if t != term and t.noun.endswith(f" {noun}")]
    cosines = ask(run, objects.photos, objects.boxes, [term.noun, noun, *kinds], IN_CONTEXT)
    if cosines is None:
        return np.zeros(len(objects.photos))
    margins: Floats = cosines[:, 0] - cosines[:, 1]
    if len(kinds) < 2:
        return margins
    return np.where(margins > -PREFERRED / 2, cosines[:, 0] - cosines[:, 2:].max(axis=1), margins)


def _attached(term: Term, attachment: Attachment, run: TrainingRun) -> Qualified | None:
    """Both "with" and "without" are learned as "with", so that they are each other's opposite."""
    if not (objects := _objects(attachment.noun, run)):
        return None
    found, table, photos = objects.instances, run.collection.table, run.collection.photos
    word, curve = Term.parse(attachment.thing), run.encoder.scales.text.attached
    thing = run.encoder.queries([word.noun])[0]
    seen = np.concatenate(
        [
            distinction_features(table.of_photo(photo), thing)[
                found.rows[found.photos == photo] - table.starts[photo], -1
            ]
            for photo in np.unique(found.photos).tolist()
        ]
    )
    has = np.array([word.occurs_in_any(photo.texts) for photo in photos])
    lacks = np.array([word.is_denied_in(photo.texts) for photo in photos])
    classifier = Linear(np.zeros(found.in_context.shape[1] + 1), np.zeros(()))
    classifier.weight[-1] = 1
    classifier, is_seen = curve.apply(classifier), seen > curve.middle
    if min(has.sum(), lacks.sum()) >= MIN_PHOTOS:  # text that never denies it may just be silent
        likeliest = found.best_of_each_photo(seen + np.log(found.scores))
        chosen = np.union1d(
            likeliest[has[found.photos[likeliest]]], np.flatnonzero(lacks[found.photos])
        )
        marks = has[found.photos[chosen]]
        if marks.any() and not marks.all():
            classifier = _with_ridge(found, chosen, marks, classifier, seen[chosen])[0]
    elif is_seen.sum() < MIN_PHOTOS // 2 and (attachment.wanted or not is_listed(word.noun)):
        raise NotLearnable(
            f'No "{word.noun}" was found on any "{attachment.noun}", so "{term.name}" cannot be '
            f'told from the rest. Put photos in subfolders "{word.noun}" and "no {word.noun}", or '
            "box a few with --example."
        )
    classifier = classifier if attachment.wanted else -1 * classifier
    odds = classifier(np.column_stack([found.in_context, seen]))
    shown = np.isin(np.arange(len(photos)), found.photos[sigmoid(odds) * found.scores > 0.4])
    if not shown.any():
        raise NotLearnable(f'No photo seems to show a "{term.name}". Add some that do.')
    return _qualified(objects, DistinctionHead(thing, classifier), shown, zero_shot=False)


def _objects(noun: str, run: TrainingRun) -> _Objects | None:
    table, scales = run.collection.table, run.encoder.scales
    query = TextQuery.of(Term.parse(noun), table, run.encoder)
    if (query.candidates & (query.leads > -scales.text.rival_margin)).sum() < MIN_PHOTOS // 2:
        return None
    middle = min(scales.text.likely, query.usual_middle(query.candidates)) - FAINTER / 2
    shown = query.best_logits > middle - FAINTER / 2
    calibration = Calibration(scales.text.noun_slope, middle)
    regulariser = query.initialisation(shown).regulariser
    grounding = Grounding(query.classifier, regulariser, shown, shown, calibration, True)
    return _Objects(noun, grounding, find_instances(table, grounding, None))


def _direction(query: TextQuery, noun: str, run: TrainingRun) -> Floats:
    """What the name adds to its noun, among appearances."""
    return unit((query.query - run.encoder.queries([noun])[0]).weight[:-1] + 1e-12)


def _from_labels(
    found: Instances, chosen: Ints, marks: Bools, direction: Floats, must_tell: bool = True
) -> DistinctionHead | None:
    """None if it `must_tell` the marked objects from the others, and cannot."""
    width, lean = found.in_context.shape[1] + 1, found.features[chosen].appearance @ direction
    by_word = Linear(np.pad(direction, (0, width - len(direction))), -lean.mean())
    by_word, nothing = 1 / max(float(lean.std()), 1e-6) * by_word, np.zeros(len(chosen))
    if not has_background(marks):  # every object is of the kind
        return DistinctionHead(_no_thing(found), Linear(np.zeros(width), np.array(4.0)))
    classifier, held_out = _with_ridge(found, chosen, marks, by_word, nothing)
    if must_tell and not tells_apart(held_out, marks):
        return None
    return DistinctionHead(_no_thing(found), classifier)


def _with_ridge(
    found: Instances, chosen: Ints, marks: Bools, prior: Linear, seen: Floats
) -> tuple[Linear, Floats]:
    """A classifier that weighs `prior` and a ridge by their held-out scores, and those scores."""
    kept = np.argsort(~marks, kind="stable")[:MOST_OBJECTS]
    inputs, labels = found.in_context[chosen], marks.astype(np.float32)[:, None]
    ridge = Ridge(inputs[kept], found.features.appearance_width)
    learned = ridge.classifiers(labels[kept])[0]
    scores = learned(inputs)
    scores[kept] = ridge.held_out(labels[kept])[:, 0]
    spread = max(float(scores.std()), 1e-6)
    evidence = np.column_stack([scores / spread, prior(np.column_stack([inputs, seen]))])
    # Halfway to even odds: a folder's share of a kind says little of the next photo's.
    weights = np.where(marks, np.sqrt((~marks).sum() / marks.sum()), 1)
    start = Prior(Linear(np.array([0.5, 0.5]), np.zeros(())), np.full(2, EVIDENCE_L2))
    mix = fit_logistic(evidence.astype(np.float32), labels[:, 0], weights, start)
    a, b = mix.weight.clip(0).tolist()
    padded = Linear(np.append(learned.weight, 0), learned.bias)
    return (a / spread * padded + b * prior).shifted(float(mix.bias)), evidence @ (a, b)


def _no_thing(found: Instances) -> Linear:
    return Linear(np.zeros(found.features.width), np.zeros(()))


def _qualified(
    objects: _Objects, head: DistinctionHead, named: Bools, zero_shot: bool
) -> Qualified:
    shown = named & objects.grounding.shown
    grounding = replace(objects.grounding, named=named, shown=shown, zero_shot=zero_shot)
    return Qualified(objects.noun, grounding, head)
