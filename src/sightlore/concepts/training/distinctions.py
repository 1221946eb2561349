"""Fine distinctions: the object comes from a noun, and its kind from the photos' text, from
something attached to it, or from a second opinion."""

from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, Floats, sigmoid, spread, unit
from sightlore.common.boxes import area, iou
from sightlore.concepts.detection.distinctions import DistinctionHead, distinction_features
from sightlore.concepts.detection.second_look import IN_CONTEXT
from sightlore.concepts.features.linear import Calibration, Linear
from sightlore.concepts.text.names import Attachment, attachment_of, object_of
from sightlore.concepts.text.vocabulary import is_listed
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Qualified
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.grounding import Grounding, NotLearnable, tells_apart
from sightlore.concepts.training.instances import Instances, find_instances
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.ranking import area_under_curve, chance_spread
from sightlore.concepts.training.second_opinion import look_at, meanings
from sightlore.concepts.training.selection import MIN_PHOTOS
from sightlore.concepts.training.supervision import FITS, targets_of
from sightlore.concepts.training.text_query import TextQuery
from sightlore.concepts.training.weighing import weigh

MOST_ASKED = 240
OTHERS_SHARE = 0.3  # with fewer other objects of the noun for each named one, the name is enough
# By how much the second encoder must prefer the name to its noun. Names of absent things reach
# the first in up to 3 of 240 objects, and the second in 1.
PREFERRED, CLEARLY_PREFERRED = 0.01, 0.02
# Below this the second encoder is tried, and kept if it gains that much: it slows `detect`.
GOOD_AUC, WORTH_ASKING = 0.88, 0.05
FAINTER = 0.8  # logits: once a noun is known to be there, fainter objects of it count
VOUCHED = 0.6  # and fainter still, where the second encoder must agree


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
    direction = unit((query.query - run.encoder.queries([noun])[0]).weight[:-1] + 1e-12)
    learn = _from_text if in_text else _by_look
    return learn(term, objects, named, Linear(direction, np.zeros(())), run)


def _from_text(
    term: Term, objects: _Objects, named: Bools, by_word: Linear, run: TrainingRun
) -> Qualified | None:
    """A text is taken to be about the most prominent object, unless a person has boxed another."""
    found = objects.instances
    in_named, merits = named[found.photos], found.scores * np.sqrt(area(found.boxes))
    own, others = (len(np.unique(found.photos[each])) for each in (in_named, ~in_named))
    if 2 * own < named.sum() or others < max(MIN_PHOTOS, OTHERS_SHARE * own):
        return None
    marks = np.zeros(len(in_named), bool)
    marks[found.best_of_each_photo(merits)] = True
    marks, judged = marks & in_named, marks | ~in_named
    for photo, known in targets_of(run.collection, [term]).items():
        here = found.photos == photo
        drawn, wrong = (
            (iou(found.boxes[here], each) > FITS).any(axis=1)
            for each in (known.boxes, known.rejected)
        )
        marks[here] = drawn if drawn.any() else marks[here] & ~wrong
        judged[here] = marks[here] | wrong | known.complete | ~in_named[here]
    if not marks.any():
        return None
    head, held_out = _head(found.take(judged), marks[judged], by_word)
    marks, examples = marks[judged], found.take(judged)
    if not _will_do(held_out, marks, term, objects.noun, run):
        asked = np.append(
            spread(np.flatnonzero(marks), MOST_ASKED // 3),
            spread(np.flatnonzero(~marks), MOST_ASKED // 2),
        )
        crops = look_at(run, examples.photos[asked], examples.boxes[asked], IN_CONTEXT)
        if crops is not None:
            word = Linear(meanings(run, [term.noun, objects.noun]) @ (1, -1), np.zeros(()))
            opinion, scores = weigh(crops, crops.shape[1] // 2, marks[asked], word, crops)
            if area_under_curve(scores, marks[asked]) > _least_auc(held_out, marks) + WORTH_ASKING:
                head, held_out, marks = replace(head, opinion=opinion), scores, marks[asked]
    return _qualified(objects, head, named, False) if tells_apart(held_out, marks) else None


def _by_look(
    term: Term, objects: _Objects, named: Bools, by_word: Linear, run: TrainingRun
) -> Qualified:
    """The second encoder must prefer the name to its noun; or, where the name fits as well as the
    noun does, to the other kinds of it that are asked for."""
    found, noun = objects.instances, objects.noun
    lean = by_word(found.features.appearance)
    asked = found.take(
        np.argsort(-(found.scores + lean / max(float(lean.std()), 1e-6) / 8))[:MOST_ASKED]
    )
    kinds, margins = _other_kinds(term, noun, run), np.zeros(len(asked.photos))
    if (crops := look_at(run, asked.photos, asked.boxes, IN_CONTEXT)) is not None:
        texts = meanings(run, [term.noun, noun, *kinds])
        margins = (cosines := crops @ texts)[:, 0] - cosines[:, 1]
        if kinds:
            margins = np.where(
                margins > -PREFERRED / 2, cosines[:, 0] - cosines[:, 2:].max(axis=1), margins
            )
    marks = margins > PREFERRED
    if (
        crops is None
        or marks.sum() < MIN_PHOTOS
        or (margins > CLEARLY_PREFERRED).sum() < MIN_PHOTOS // 2
    ):
        raise NotLearnable(
            f'No text mentions "{term.name}", and what was found for it looks like any "{noun}". '
            f'Learn "{noun}", put the right photos in a subfolder of that name, or box a few with '
            "--example."
        )
    shown, decided = (
        np.isin(np.arange(len(named)), asked.photos[marks]),
        marks | (margins < PREFERRED / 2),
    )
    if not has_background(marks[decided]):  # every object is of the kind
        always = Linear(np.zeros(found.in_context.shape[1] + 1), np.array(4.0))
        return _qualified(objects, DistinctionHead(_no_thing(found), always), shown, True)
    head, held_out = _head(asked.take(decided), marks[decided], by_word)
    if not _will_do(held_out, marks[decided], term, noun, run):
        word, crops = Linear(texts[:, 0] - texts[:, 1], np.zeros(())), crops[decided]
        head = replace(
            head, opinion=weigh(crops, crops.shape[1] // 2, marks[decided], word, crops)[0]
        )
    return _qualified(objects, head, shown, True)


def _will_do(held_out: Floats, marks: Bools, term: Term, noun: str, run: TrainingRun) -> bool:
    """Whether the first encoder is enough. Several kinds in one kind of scene are tuned later."""
    tuned_later = run.collection.is_narrow and bool(_other_kinds(term, noun, run))
    return tuned_later or bool(_least_auc(held_out, marks) >= GOOD_AUC)


def _least_auc(held_out: Floats, marks: Bools) -> float:
    """Less about its standard error, as a dozen photos often rank well by luck."""
    doubt = chance_spread(marks.sum(), (~marks).sum()) / 2
    return float(area_under_curve(held_out, marks) - doubt)


def _other_kinds(term: Term, noun: str, run: TrainingRun) -> list[str]:
    """None unless there are several, which then compete."""
    kinds = [each.noun for each in run.terms if each != term and each.noun.endswith(f" {noun}")]
    return kinds if len(kinds) > 1 else []


def _head(examples: Instances, marks: Bools, by_word: Linear) -> tuple[DistinctionHead, Floats]:
    """And its held-out scores. `by_word` is what the name adds to its noun, on appearances."""
    in_context, split = examples.in_context, examples.table.features.appearance_width
    inputs = np.pad(in_context, ((0, 0), (0, 1)))
    prior = Linear(np.pad(by_word.weight, (0, inputs.shape[1] - len(by_word.weight))), by_word.bias)
    classifier, held_out = weigh(in_context, split, marks, prior, inputs)
    return DistinctionHead(_no_thing(examples), classifier), held_out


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
    in_context = found.in_context
    classifier = Linear(np.zeros(in_context.shape[1] + 1), np.zeros(()))
    classifier.weight[-1] = 1
    classifier, is_seen = curve.apply(classifier), seen > curve.middle
    if min(has.sum(), lacks.sum()) >= MIN_PHOTOS:  # text that never denies it may just be silent
        likeliest = found.best_of_each_photo(seen + np.log(found.scores))
        chosen = np.union1d(
            likeliest[has[found.photos[likeliest]]], np.flatnonzero(lacks[found.photos])
        )
        marks = has[found.photos[chosen]]
        if marks.any() and not marks.all():
            inputs, split = in_context[chosen], found.table.features.appearance_width
            classifier = weigh(
                inputs, split, marks, classifier, np.column_stack([inputs, seen[chosen]])
            )[0]
    elif is_seen.sum() < MIN_PHOTOS // 2 and (attachment.wanted or not is_listed(word.noun)):
        raise NotLearnable(
            f'No "{word.noun}" was found on any "{attachment.noun}", so "{term.name}" cannot be '
            f'told from the rest. Put photos in subfolders "{word.noun}" and "no {word.noun}", or '
            "box a few with --example."
        )
    classifier = classifier if attachment.wanted else -1 * classifier
    odds = classifier(np.column_stack([in_context, seen]))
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


def _no_thing(found: Instances) -> Linear:
    return Linear(np.zeros(found.table.features.width), np.zeros(()))


def _qualified(
    objects: _Objects, head: DistinctionHead, named: Bools, zero_shot: bool
) -> Qualified:
    shown = named & objects.grounding.shown
    if head.opinion:
        calibration = objects.grounding.calibration
        calibration = replace(calibration, middle=calibration.middle - VOUCHED)
        objects = replace(objects, grounding=replace(objects.grounding, calibration=calibration))
    grounding = replace(objects.grounding, named=named, shown=shown, zero_shot=zero_shot)
    return Qualified(objects.noun, grounding, head)
