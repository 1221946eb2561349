"""Finding each phrase's photos by its words alone, for collections whose text does not say.

A classifier can always recover a set of photos that a visual model picked, so pruning proves
nothing about these. The test is here instead: a phrase must beat made-up ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightlore.common.arrays import Bools, Floats
from sightlore.common.boxes import area, containment
from sightlore.concepts.features.regions import Features
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.candidates import distinct
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.general import general_phrases
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.pruning import VisualPhrase, keep_visual

MADE_UP_WORDS = """brantic cloomy drevel flindy gorpal hesky jorral kelvous mardle nurvic
ostrel plimsy quentic rasple sorvy trembic ulder vorny welkish zarnal""".split()
BEYOND_MADE_UP = 0.985  # the quantile of the made-up phrases' scores that a photo must pass


def zero_shot_phrases(
    term: Term, instances: Instances, dropped: list[DroppedPhrase], run: TrainingRun
) -> tuple[list[VisualPhrase], list[DroppedPhrase]]:
    """From the built-in phrases and the ngrams'. Any of them among `dropped` gets a new verdict."""
    exclusions = Exclusions(run.config.excluded_phrases, [term])
    phrases = distinct([*general_phrases(term), *run.config.ngrams[term.name]])
    phrases = [phrase for phrase in phrases if not exclusions.covers(term, phrase)]
    is_place = np.array([phrase.key.relation not in ("is", "compound") for phrase in phrases])
    places = [phrase.key.lemma for phrase, place in zip(phrases, is_place, strict=True) if place]
    others = [phrase.text for phrase, place in zip(phrases, is_place, strict=True) if not place]
    members = np.zeros((len(instances.best), len(phrases)), bool)
    members[:, is_place] = _in_places(places, instances, run)
    members[:, ~is_place] = _with_qualities(term, others, instances.features[instances.best], run)

    texts = [phrase.text for phrase in phrases]
    visual, unfound = keep_visual(texts, members, instances.ridge)
    searched = set(texts)
    dropped = [each for each in dropped if each.phrase not in searched]
    dropped += [replace(each, reason=f"searched zero-shot, {each.reason}") for each in unfound]
    return [replace(phrase, zero_shot=True) for phrase in visual], dropped


def _in_places(places: Sequence[str], instances: Instances, run: TrainingRun) -> Bools:
    """A dog is in the snow if its feet lie in a larger region that is snow before all else."""
    table = run.collection.table.select(instances.photos[instances.best])
    boxes = run.collection.table.boxes[instances.rows[instances.best]][table.photos]
    logits = table.logits(run.encoder.queries(places, quick=True))  # (rows, places)
    feet = boxes.copy()
    feet[:, 1] = boxes[:, 3] - (boxes[:, 3] - boxes[:, 1]) / 4
    around = containment(feet[:, None], table.boxes[:, None]).ravel() > 0.8
    around &= area(table.boxes) > area(boxes)
    leads = (logits == logits.max(axis=1, keepdims=True)) & around[:, None]
    return table.max_by_photo(np.where(leads, logits, -np.inf)) > run.encoder.scales.text.place


def _with_qualities(term: Term, texts: Sequence[str], objects: Features, run: TrainingRun) -> Bools:
    made_up = [f"{word} {term.noun}" for word in MADE_UP_WORDS]
    queries = run.encoder.queries([term.noun, *made_up, *texts], quick=True, reporter=run.reporter)
    plain, modified = objects.logits(queries[:1]), queries[1:]
    # What the modifier adds, apart from how much the box looks like the concept at all.
    added = Features((modified.weight - modified.weight.mean(axis=1, keepdims=True)).T)
    lean = _without(objects.appearance @ added.appearance.T, plain)
    luck, lean = lean[:, : len(made_up)], lean[:, len(made_up) :]
    lean = np.where(objects.logits(modified[len(made_up) :]) >= plain, lean, -np.inf)
    leads = lean == lean.max(axis=1, keepdims=True)
    return np.asarray(leads & (lean > np.quantile(luck, BEYOND_MADE_UP)))


def _without(values: Floats, trend: Floats) -> Floats:
    """Each column, less its straight-line fit to `trend`."""
    line = np.hstack([trend, np.ones_like(trend)])
    return np.asarray(values - line @ np.linalg.lstsq(line, values)[0])
