"""From what was learned of a concept to what a model keeps: its detector, and its description."""

import numpy as np

from sightlore.common.arrays import Floats, Ints
from sightlore.concepts.annotations import count_boxes
from sightlore.concepts.detection.detector import Detector, VariantHead, log_size
from sightlore.concepts.detection.distinctions import DistinctionHead
from sightlore.concepts.detection.parts import PartHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.records import (
    BoxedPhoto,
    Concept,
    DroppedPhoto,
    DroppedPhrase,
    Sense,
    Variant,
    in_pixels,
)
from sightlore.concepts.text.kinds import PLAIN, kind_of
from sightlore.concepts.training.collection import Collection, TrainingRun
from sightlore.concepts.training.parts import FoundPart
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.results import LearnedConcept, Localisation


def build_detector(learned: LearnedConcept, excludes: list[int]) -> Detector:
    located, parts, grounding = learned.located, learned.parts, learned.located.grounding
    components = (component for own in learned.components for component in own)
    naming = [variant.classifier for variant in learned.variants if variant.classifier]
    base_rates = np.array([variant.group.members.mean() for variant in learned.variants[1:]])
    counts = np.array([part.most for part in parts], float)
    return Detector(
        classifiers=grounding.calibration.apply(Linear.stack([grounding.classifier, *components])),
        usual_size=float(np.median(log_size(located.instances.boxes))),
        variants=VariantHead(Linear.stack(naming), base_rates) if naming else None,
        qualifier=located.qualified.head if located.qualified and not located.tuned else None,
        parts=PartHead(Linear.stack([part.classifier for part in parts]), counts)
        if parts
        else None,
        vetoes=learned.vetoes,
        look_alikes=learned.look_alikes,
        excludes=tuple(excludes),
    )


def describe_concept(learned: LearnedConcept, run: TrainingRun) -> Concept:
    located, instances = learned.located, learned.located.instances
    variants: list[Variant] = []
    for variant, components in zip(learned.variants, learned.components, strict=True):
        group, own = variant.group, variant.instances
        examples = _boxed(run.collection, own.photos, own.boxes, own.scores)
        kind = "period" if group.period else kind_of(located.term, group.phrases[0])
        kind = kind if variants else PLAIN
        variants.append(
            Variant(group.phrases[0], group.phrases, len(components), examples, kind, group.period)
        )
    excluded = [DroppedPhrase(phrase, "excluded") for phrase in run.config.excluded_names]
    return Concept(
        name=located.term.name,
        photos=len(instances.best),
        basis=_basis(learned),
        variants=variants,
        dropped=[*excluded, *learned.unmerged, *learned.vocabulary.dropped],
        dropped_photos=_unused_photos(located, run.collection),
        senses=_senses(located, run),
        parts=[_part_variant(part, located, run.collection) for part in learned.parts],
        boxes=count_boxes(run.collection.annotations.values())[located.term.name],
        estimate=held_out.estimate() if (held_out := located.evidence.held_out) else None,
    )


def _boxed(collection: Collection, photos: Ints, boxes: Floats, scores: Floats) -> list[BoxedPhoto]:
    boxed = []
    for photo, fractions, score in zip(photos.tolist(), boxes, scores.tolist(), strict=True):
        box, known = (
            in_pixels(fractions, *collection.sizes[photo]),
            collection.annotations.get(photo),
        )
        drawn = known and any(each.covers(None, box, 0.97) for each in known.boxes)
        source = "person" if drawn and score == 1 else "model"
        boxed.append(BoxedPhoto(collection.photos[photo].name, box, round(score, 3), source))
    return boxed


def _part_variant(part: FoundPart, located: Localisation, collection: Collection) -> Variant:
    name = f"{located.qualified.noun if located.qualified else located.term.noun} {part.name}"
    photos = located.instances.photos[part.instances]
    first = np.sort(np.unique(photos, return_index=True)[1])
    examples = _boxed(collection, photos[first], part.boxes[first], part.scores[first])
    return Variant(name, [name], 1, examples, "part")


def _unused_photos(located: Localisation, collection: Collection) -> list[DroppedPhoto]:
    reasons = "it shows another sense of the word", f"it does not seem to show {located.term.name}"
    unused = collection.named[located.term] & ~np.isin(
        np.arange(len(collection.photos)), located.instances.photos
    )
    return [
        DroppedPhoto(collection.photos[photo].name, reasons[int(located.named[photo])])
        for photo in np.flatnonzero(unused)
    ]


def _senses(located: Localisation, run: TrainingRun) -> list[Sense]:
    return [
        Sense(
            words=sense.words,
            photos=[run.collection.photos[k].name for k in np.flatnonzero(sense.members)],
            learned=run.config.sense in (0, number),
        )
        for number, sense in enumerate(located.senses, 1)
    ]


def _basis(learned: LearnedConcept) -> str:
    grounding, guessed = learned.located.grounding, ""
    if any(phrase.zero_shot for phrase in learned.vocabulary.visual):
        guessed = " Its variants were found by look."
    if learned.located.tuned:
        whose = "a person's boxes" if learned.located.evidence.fit else "its own sure boxes"
        return f"Learned from {whose}, with heads that were tuned on them."
    if (qualified := learned.located.qualified) and isinstance(qualified.head, DistinctionHead):
        by = "a second opinion" if grounding.zero_shot else "the photos"
        return f'Learned as a kind of "{qualified.noun}", told apart by {by}.'
    if qualified:
        return "Learned from the actor, the scene and the things nearby."
    if grounding.zero_shot:
        return f"Learned from the word, and the photos that it alone found.{guessed}"
    if grounding.word_trusted:
        return f"Learned from the word and the photos.{guessed}"
    if has_background(grounding.named):
        return "Learned from the photos alone."
    return "Learned from the photos alone; add some that lack it, for fewer false alarms."
