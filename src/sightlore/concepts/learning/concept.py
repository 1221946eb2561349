"""Learning one concept from a collection that has been looked at: the paper's outline."""

import numpy as np

from sightlore.arrays import Ints
from sightlore.concepts.detector import Detector, log_size
from sightlore.concepts.learning.collection import Collection
from sightlore.concepts.learning.components import Background, learn_components
from sightlore.concepts.learning.instances import Instances
from sightlore.concepts.learning.presence import has_background
from sightlore.concepts.learning.study import Findings, Study
from sightlore.concepts.learning.variants import merge_lookalikes, train_namers
from sightlore.concepts.records import (
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Sense,
    Variant,
)
from sightlore.concepts.regions import in_pixels


def learn_concept(study: Study) -> tuple[Concept, Detector]:
    name, regions, reporter = study.term.name, study.collection.regions, study.reporter
    found = study.run()
    grounding, instances = found.grounding, found.instances
    reporter.announce(name, "pruned", [phrase.text for phrase in found.visual])
    groups, left_out = merge_lookalikes(found.visual, study.lesson.max_variants)
    reporter.announce(name, "variants", [group.phrases[0] for group in groups])
    namers = train_namers(groups, instances, found.ridge)

    # The first variant is the plain one: every photo of the concept, under its own name.
    phrases = [[name], *(group.phrases for group in groups)]
    boxes = [found.best[np.argsort(-instances.scores[found.best])], *(n.instances for n in namers)]
    background = Background.of(regions, grounding)
    components = [
        learn_components(regions, instances.photos[own], instances.regions[own], background)
        for own in reporter.track(boxes, f"Training {name}", len(boxes))
    ]

    finders = [grounding.weights, *(weights for variant in components for weights in variant)]
    namer_size = instances.descriptions.shape[1] + 1
    detector = Detector(
        finders=np.stack([grounding.calibrated(weights) for weights in finders], axis=1),
        namers=np.reshape([namer.weights for namer in namers], (-1, namer_size)).T,
        base_rates=np.array([group.members.mean() for group in groups]),
        usual_size=np.median(log_size(instances.boxes), keepdims=True),
    )
    variants = [
        Variant(names[0], names, len(own_components), _boxed(study.collection, instances, own))
        for names, own_components, own in zip(phrases, components, boxes, strict=True)
    ]
    excluded = [DroppedPhrase(phrase, "excluded") for phrase in study.lesson.excluded_phrases]
    concept = Concept(
        name=name,
        photos=len(found.best),
        basis=_basis(found),
        variants=variants,
        dropped=[*excluded, *left_out, *found.dropped],
        dropped_photos=_unused_photos(study, found),
        senses=_senses(study, found),
    )
    return concept, detector


def _boxed(collection: Collection, instances: Instances, chosen: Ints) -> list[BoxedPhoto]:
    return [
        BoxedPhoto(
            collection.photos[photo].name,
            in_pixels(instances.boxes[k], *collection.sizes[photo]),
            round(float(instances.scores[k]), 3),
        )
        for k, photo in zip(chosen, instances.photos[chosen], strict=True)
    ]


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
