"""What the steps of learning have found out about one concept."""

from collections.abc import Sequence
from dataclasses import dataclass

from sightlore.common.arrays import Bools
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.records import DroppedPhrase
from sightlore.concepts.text.phrases import Phrase
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.actions import Qualified
from sightlore.concepts.training.evidence import Evidence
from sightlore.concepts.training.grounding import Grounding
from sightlore.concepts.training.instances import Instances
from sightlore.concepts.training.parts import FoundPart
from sightlore.concepts.training.pruning import VisualPhrase
from sightlore.concepts.training.senses import SenseGroup
from sightlore.concepts.training.variants import TrainedVariant


@dataclass(frozen=True)
class Localisation:
    """Where the concept is in the photos."""

    term: Term
    senses: list[SenseGroup]
    named: Bools  # (photos,), in the chosen sense
    evidence: Evidence
    instances: Instances
    tuned: bool = False  # the ensemble finds it, and its classifier of regions is not used

    @property
    def grounding(self) -> Grounding:
        return self.evidence.grounding

    @property
    def qualified(self) -> Qualified | None:
        return self.evidence.qualified


@dataclass(frozen=True)
class Vocabulary:
    phrases: list[Phrase]  # all that the text uses
    members: Bools  # (the concept's photos, phrases)
    visual: list[VisualPhrase]
    dropped: list[DroppedPhrase]
    examined: Instances  # whose photos `visual` is over


@dataclass(frozen=True)
class LearnedConcept:
    located: Localisation
    vocabulary: Vocabulary
    variants: list[TrainedVariant]  # the plain one first
    unmerged: list[DroppedPhrase]  # visual, but in no variant
    components: list[list[Linear]]  # by variant
    parts: Sequence[FoundPart] = ()
    vetoes: Linear | None = None
    look_alikes: Linear | None = None
