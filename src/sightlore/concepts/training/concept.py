"""Learning one concept from a collection that has been looked at: the paper's outline."""

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.detection.detector import Detector, log_size
from sightlore.concepts.features.regions import in_pixels
from sightlore.concepts.records import (
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Sense,
    Variant,
)
from sightlore.concepts.text.kinds import PLAIN, kind_of
from sightlore.concepts.training.collection import Collection
from sightlore.concepts.training.components import Background, learn_components
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.parts import FoundPart, find_parts, find_vetoes, likest_noun
from sightlore.concepts.training.periods import find_periods, year_of
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.study import Findings, Study
from sightlore.concepts.training.variants import PhraseGroup, merge_lookalikes, train_namers


def learn_concept(study: Study, found: Findings) -> tuple[Concept, Detector]:
    name, regions, reporter = study.term.name, study.collection.regions, study.reporter
    grounding, instances = found.grounding, found.instances
    reporter.announce(name, "pruned", [phrase.text for phrase in found.visual])
    groups, left_out = merge_lookalikes(found.visual, study.lesson.max_variants)
    reporter.announce(name, "variants", [group.phrases[0] for group in groups])
    photos = [study.collection.photos[photo] for photo in instances.photos[found.best]]
    years = [year_of(photo, study.lesson.periods) for photo in photos]
    periods, timeless = find_periods(study.term, years, found.ridge)
    groups += periods
    namers = train_namers(groups, instances, found.ridge)

    # The first variant is the plain one: every photo of the concept, under its own name.
    plain = PhraseGroup([name], np.ones(len(found.best), bool))
    boxes = [found.best[np.argsort(-instances.scores[found.best])], *(n.instances for n in namers)]
    components: list[list[Floats]] = [[] for _ in boxes]
    if not study.action:  # an actor's box looks like any other actor's
        background = Background.of(regions, grounding)
        components = [
            learn_components(regions, instances.photos[own], instances.regions[own], background)
            for own in reporter.track(boxes, f"Training {name}", len(boxes))
        ]
    noun = likest_noun(regions, instances, study.encoder)
    parts = find_parts(noun, regions, instances, study.encoder) if noun else []

    finders = [grounding.weights, *(weights for variant in components for weights in variant)]
    namer_size = instances.descriptions.shape[1] + 1
    detector = Detector(
        finders=np.stack([grounding.calibrated(weights) for weights in finders], axis=1),
        namers=np.reshape([namer.weights for namer in namers], (-1, namer_size)).T,
        base_rates=np.array([group.members.mean() for group in groups]),
        usual_size=np.median(log_size(instances.boxes), keepdims=True),
        judges=study.action.judges if study.action else np.empty(0),
        props=study.action.props if study.action else np.empty(0),
        vetoes=find_vetoes(noun, regions, instances, study.encoder) if noun else np.empty(0),
        part_finders=np.array([part.weights for part in parts]).T,
        part_counts=np.array([part.most for part in parts], float),
    )
    variants = [
        Variant(
            name=group.phrases[0],
            phrases=group.phrases,
            components=len(own_components),
            examples=_boxed(
                study.collection, instances.photos[own], instances.boxes[own], instances.scores[own]
            ),
            kind=PLAIN
            if group is plain
            else "period"
            if group.period
            else kind_of(study.term, group.phrases[0]),
            period=group.period,
        )
        for group, own_components, own in zip([plain, *groups], components, boxes, strict=True)
    ]
    excluded = [DroppedPhrase(phrase, "excluded") for phrase in study.lesson.excluded_phrases]
    concept = Concept(
        name=name,
        photos=len(found.best),
        basis="Learned from the actor, the scene and the things nearby."
        if study.action
        else _basis(found),
        variants=variants,
        dropped=[*excluded, *left_out, *timeless, *found.dropped],
        dropped_photos=_unused_photos(study, found),
        senses=_senses(study, found),
        parts=[_part_variant(study, instances, part) for part in parts],
    )
    return concept, detector


def _boxed(collection: Collection, photos: Ints, boxes: Floats, scores: Floats) -> list[BoxedPhoto]:
    return [
        BoxedPhoto(
            collection.photos[photo].name, in_pixels(box, *collection.sizes[photo]), round(score, 3)
        )
        for photo, box, score in zip(photos, boxes, scores.tolist(), strict=True)
    ]


def _part_variant(study: Study, instances: Instances, part: FoundPart) -> Variant:
    name = f"{study.action.actor if study.action else study.term.noun} {part.name}"
    photos = instances.photos[part.instances]
    first = np.sort(np.unique(photos, return_index=True)[1])
    examples = _boxed(study.collection, photos[first], part.boxes[first], part.scores[first])
    return Variant(name, [name], 1, examples, "part")


def _unused_photos(study: Study, found: Findings) -> list[DroppedPhoto]:
    reasons = "it shows another sense of the word", f"it does not seem to show {study.term.name}"
    unused = study.collection.named[study.term] & ~found.grounding.shown
    return [
        DroppedPhoto(study.collection.photos[photo].name, reasons[int(found.named[photo])])
        for photo in np.flatnonzero(unused)
    ]


def _senses(study: Study, found: Findings) -> list[Sense]:
    return [
        Sense(
            words=sense.words,
            photos=[study.collection.photos[k].name for k in np.flatnonzero(sense.members)],
            learned=study.lesson.sense in (0, number),
        )
        for number, sense in enumerate(found.senses, 1)
    ]


def _basis(found: Findings) -> str:
    guessed = (
        " Variants' names are guesses by look." if any(p.by_look for p in found.visual) else ""
    )
    if found.grounding.by_look:
        return f"Learned from the word, and photos found by their look.{guessed}"
    if found.grounding.word_trusted:
        return f"Learned from the word and the photos.{guessed}"
    if has_background(found.grounding.named):
        return "Learned from the photos alone."
    return "Learned from the photos alone; add some that lack it, for fewer false alarms."
