"""Learning one concept from a collection that has been looked at: the paper's outline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sightlore.arrays import Ints
from sightlore.concepts.detector import Detector, log_size
from sightlore.concepts.encoders import Encoder
from sightlore.concepts.learning.candidates import distinct, propose_phrases
from sightlore.concepts.learning.collection import Collection
from sightlore.concepts.learning.components import Background, learn_components
from sightlore.concepts.learning.grounding import Grounding, ground
from sightlore.concepts.learning.instances import Instances, find_instances
from sightlore.concepts.learning.look_search import photos_by_look
from sightlore.concepts.learning.presence import has_background
from sightlore.concepts.learning.pruning import VisualPhrase, keep_visual, memberships
from sightlore.concepts.learning.ridge import Ridge
from sightlore.concepts.learning.variants import merge_lookalikes, train_namers
from sightlore.concepts.records import BoxedPhoto, Concept, DroppedPhoto, DroppedPhrase, Variant
from sightlore.concepts.regions import in_pixels
from sightlore.concepts.vocabulary.general import general_phrases
from sightlore.concepts.vocabulary.phrases import Phrase
from sightlore.concepts.vocabulary.words import Term
from sightlore.reporting import Reporter


@dataclass(frozen=True)
class Learner:
    collection: Collection
    encoder: Encoder
    max_variants: int
    reporter: Reporter

    def learn(self, term: Term, from_ngrams: Sequence[Phrase]) -> tuple[Concept, Detector]:
        regions = self.collection.regions
        grounding = ground(term, regions, self.collection.named[term], self.encoder, self.reporter)
        photos = np.flatnonzero(grounding.shown)
        logits = regions.logits(grounding.calibrated(grounding.weights))
        instances = find_instances(regions, photos, logits)
        best = instances.best_of_each_photo(instances.scores)

        ridge = Ridge(instances.descriptions[best], split=regions.features.shape[-1] - 1)
        visual, not_visual = self._visual_phrases(
            term, from_ngrams, grounding, instances.regions[best], ridge
        )
        groups, left_out = merge_lookalikes(visual, self.max_variants)
        namers = train_namers(groups, instances, ridge)

        # The first variant is the plain one: every photo of the concept, under its own name.
        phrases = [[term.name], *(group.phrases for group in groups)]
        boxes = [best[np.argsort(-instances.scores[best])], *(namer.instances for namer in namers)]
        background = Background.of(regions, grounding)
        components = [
            learn_components(regions, instances.photos[own], instances.regions[own], background)
            for own in self.reporter.track(boxes, f"Training {term.name}", len(boxes))
        ]

        finders = [grounding.weights, *(weights for variant in components for weights in variant)]
        detector = Detector(
            finders=np.stack([grounding.calibrated(weights) for weights in finders], axis=1),
            namers=np.reshape(
                [n.weights for n in namers], (-1, instances.descriptions.shape[1] + 1)
            ).T,
            base_rates=np.array([group.members.mean() for group in groups]),
            usual_size=np.median(log_size(instances.boxes), keepdims=True),
        )
        variants = [
            Variant(names[0], names, len(own_components), self._boxed(instances, own))
            for names, own_components, own in zip(phrases, components, boxes, strict=True)
        ]
        unseen = [
            DroppedPhoto(
                self.collection.photos[photo].name, f"it does not seem to show {term.name}"
            )
            for photo in np.flatnonzero(self.collection.named[term] & ~grounding.shown)
        ]
        dropped = [*left_out, *not_visual]
        return Concept(
            term.name, len(photos), _basis(grounding, visual), variants, dropped, unseen
        ), detector

    def _visual_phrases(
        self,
        term: Term,
        from_ngrams: Sequence[Phrase],
        grounding: Grounding,
        best: Ints,
        ridge: Ridge,
    ) -> tuple[list[VisualPhrase], list[DroppedPhrase]]:
        photos = np.flatnonzero(grounding.shown)
        texts = {int(photo): self.collection.photos[photo].texts for photo in photos}
        phrases = propose_phrases(term, texts, from_ngrams)
        members = memberships(phrases, photos, len(self.collection.photos))
        visual, dropped = keep_visual([phrase.text for phrase in phrases], members, ridge)
        if visual or not grounding.word_trusted:
            return visual, dropped

        phrases = distinct([*general_phrases(term), *from_ngrams])
        members = photos_by_look(term, phrases, self.collection.regions[photos], best, self.encoder)
        visual, unfound = keep_visual([phrase.text for phrase in phrases], members, ridge)
        searched = {phrase.text for phrase in phrases}
        unfound = [replace(d, reason=f"searched by look, {d.reason}") for d in unfound]
        visual = [replace(phrase, by_look=True) for phrase in visual]
        return visual, [d for d in dropped if d.phrase not in searched] + unfound

    def _boxed(self, instances: Instances, chosen: Ints) -> list[BoxedPhoto]:
        return [
            BoxedPhoto(
                self.collection.photos[photo].name,
                in_pixels(instances.boxes[k], *self.collection.sizes[photo]),
                round(float(instances.scores[k]), 3),
            )
            for k, photo in zip(chosen, instances.photos[chosen], strict=True)
        ]


def _basis(grounding: Grounding, visual: Sequence[VisualPhrase]) -> str:
    guessed = " Variants' names are guesses by look." if any(p.by_look for p in visual) else ""
    if grounding.by_look:
        return f"Learned from the word, and photos found by their look.{guessed}"
    if grounding.word_trusted:
        return f"Learned from the word and the photos.{guessed}"
    if has_background(grounding.named):
        return "Learned from the photos alone."
    return "Learned from the photos alone; add some that lack it, for fewer false alarms."
