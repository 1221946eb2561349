"""The numbers that depend on the scale of an encoder's features. Each encoder states its own."""

from dataclasses import dataclass
from math import inf

from sightlore.concepts.features.linear import Calibration

NEVER = Calibration(1, inf)


@dataclass(frozen=True, kw_only=True)
class TextScales:
    """In the logits of `Encoder.queries`. The defaults suit an encoder that knows no word."""

    # A word's logit rises for any clear object. Taking some of that away, with a bias that keeps
    # the level, sorts boxes better.
    objectness_weight: float
    bias: float
    known: float = inf  # in named photos, words that the encoder does not know stay below this
    likely: float = inf  # a region above this shows the word, unless another noun fits better
    sure: float = inf  # and above this, beyond doubt
    rival_margin: float = 0  # by which that other noun must lead
    same_noun: float = inf  # boxes above this, in the median, are the noun itself
    similar_noun: float = inf  # and above this, near enough to have its parts
    synonym_margin: float = inf  # a noun whose reflection costs the word less is its synonym
    companion_margin: float = 0  # by which a part's or a companion's noun must beat the whole's
    look_alike_margin: float = 0  # a word must lead other nouns by this, or its score falls
    part: Calibration = NEVER  # a name's logit is lower on a part than on a whole
    attached: Calibration = NEVER  # and lower still on a thing that is worn or held
    actor_slope: float = 1
    noun_slope: float = 1  # of a word's own logit, untrained


@dataclass(frozen=True, kw_only=True)
class Scales:
    text: TextScales

    # L2 penalties on a weight's distance from where training starts.
    l2_from_text: float  # of the embedding, when the start knows the concept
    l2_from_scratch: float  # and when it knows only objects
    l2_offset: float  # these two scale whole logits, so a small change does much
    l2_objectness: float

    # From a trained classifier's logit to the chance that its box is right.
    calibration: Calibration  # its slope, and the highest middle that needs no proof
    examples_middle: tuple[float, float]  # for a few examples: alone, and with other photos

    # Between centred appearances. Halves of one class lie above it, and pairs of classes below.
    same_kind_cosine: float
    # Whether regions are single objects, or also groups and things with their surroundings.
    regions_are_objects: bool
    scenery_cost: float  # in average precision, of a start whose boxes cover the whole photo
