"""The first half of learning a concept: where it is in the photos, and which phrases are visual."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sightlore.common.arrays import Bools, Ints
from sightlore.common.boxes import iou
from sightlore.common.defaults import SERVICES
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.detection.actions import acting_logits
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.candidates import distinct, propose_phrases
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.general import general_phrases
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Action
from sightlore.concepts.training.collection import Collection
from sightlore.concepts.training.examples import MIN_FIT, ExampleBoxes, agrees, ground_in_examples
from sightlore.concepts.training.grounding import MIN_PHOTOS, Grounding, ground
from sightlore.concepts.training.instances import Instances, find_instances
from sightlore.concepts.training.pruning import VisualPhrase, keep_visual, memberships
from sightlore.concepts.training.ridge import Ridge
from sightlore.concepts.training.senses import SenseGroup, find_senses, keep_sense
from sightlore.concepts.training.zero_shot import photos_by_look


@dataclass(frozen=True)
class Findings:
    senses: list[SenseGroup]
    named: Bools  # (photos,), in the chosen sense
    grounding: Grounding
    instances: Instances
    best: Ints  # among the instances, each photo's
    ridge: Ridge
    visual: list[VisualPhrase]
    dropped: list[DroppedPhrase]
    phrases: list[Phrase]  # all that the text uses
    members: Bools  # (the concept's photos, phrases)


@dataclass(frozen=True)
class Study:
    term: Term
    collection: Collection
    lesson: TrainingConfig
    encoder: Encoder
    reporter: Reporter
    action: Action | None = None

    def run(self) -> Findings:
        regions, named = self.collection.regions, self.collection.named[self.term]
        senses = []
        # A folder's owner chose its photos, however unlike each other they are.
        if self.lesson.source in SERVICES:
            senses = find_senses(self.term, self.collection.photos, regions, named)
            named = keep_sense(self.term, named, senses, self.lesson.sense)
        grounding = self.action.grounding if self.action else self._ground(named)
        logits = regions.logits(grounding.calibrated(grounding.weights))
        photos = np.flatnonzero(grounding.shown)
        if self.action:
            for photo in photos.tolist():
                logits[photo] = acting_logits(
                    regions.one(photo), logits[photo], self.action.props, self.action.judges
                )
        instances = find_instances(regions, photos, logits)
        best = instances.best_of_each_photo(instances.scores)
        ridge = Ridge(instances.descriptions[best], split=regions.features.shape[-1] - 1)
        texts = {int(photo): self.collection.photos[photo].texts for photo in photos}
        phrases = propose_phrases(self.term, texts, self.lesson.ngrams[self.term.name])
        self.reporter.announce(self.term.name, "phrases", [phrase.text for phrase in phrases])
        members = memberships(phrases, photos, len(self.collection.photos))
        visual, dropped = keep_visual([phrase.text for phrase in phrases], members, ridge)
        if not visual and grounding.word_trusted and not self.action:
            visual, dropped = self._phrases_by_look(photos, instances.regions[best], ridge, dropped)
        return Findings(
            senses, named, grounding, instances, best, ridge, visual, dropped, phrases, members
        )

    def _ground(self, named: Bools) -> Grounding:
        regions, examples = self.collection.regions, self._example_boxes()
        if not examples:
            return ground(self.term, regions, named, self.encoder, self.reporter)
        if named.sum() >= MIN_PHOTOS or not self.lesson.private:
            with suppress(SightloreError):
                grounding = ground(self.term, regions, named, self.encoder, self.reporter)
                if agrees(regions, grounding.weights, examples):
                    grounding.shown[list(examples)] = True
                    return grounding
        return ground_in_examples(regions, examples, named)

    def _example_boxes(self) -> ExampleBoxes:
        positions = {photo.name: k for k, photo in enumerate(self.collection.photos)}
        boxes = {}
        for shown in self.lesson.examples:
            if shown.concept != self.term.name or (k := positions.get(shown.photo)) is None:
                continue
            boxes[k] = box = (
                np.divide(shown.box, self.collection.sizes[k] * 2) if shown.box else None
            )
            if box is not None and iou(box[None], self.collection.regions.boxes[k]).max() < MIN_FIT:
                raise SightloreError(
                    f"No object was found at the box {shown.box} in {shown.photo}. Draw it closely "
                    "around the thing, or use a photo in which the thing is larger."
                )
        return boxes

    def _phrases_by_look(
        self, photos: Ints, best: Ints, ridge: Ridge, dropped: list[DroppedPhrase]
    ) -> tuple[list[VisualPhrase], list[DroppedPhrase]]:
        term, from_ngrams = self.term, self.lesson.ngrams[self.term.name]
        exclusions = Exclusions(self.lesson.excluded_phrases, [term])
        phrases = distinct([*general_phrases(term), *from_ngrams])
        phrases = [phrase for phrase in phrases if not exclusions.covers(term, phrase)]
        members = photos_by_look(term, phrases, self.collection.regions[photos], best, self.encoder)
        visual, unfound = keep_visual([phrase.text for phrase in phrases], members, ridge)
        searched = {phrase.text for phrase in phrases}
        unfound = [replace(d, reason=f"searched by look, {d.reason}") for d in unfound]
        visual = [replace(phrase, by_look=True) for phrase in visual]
        return visual, [d for d in dropped if d.phrase not in searched] + unfound
