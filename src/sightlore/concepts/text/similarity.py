"""How alike two phrases' photos look. The words themselves play no part."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from safetensors import numpy as safetensors

from sightlore.common.arrays import Floats, Ints, sigmoid, unit
from sightlore.common.errors import SightloreError
from sightlore.concepts.records import Likeness
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.words import Term, split_words

FEWEST_PHOTOS = 4
LISTED_PHOTOS = 20  # with which a phrase is listed as a neighbour even if it was pruned
DAMPING = 1.0  # of whitening, as a multiple of the mean variance
NOISE_SHARE = (
    0.6  # of the noise in a phrase's mean embedding, the share that still counts against it
)
# Similarity at even odds of meaning the same: for two kinds of one concept, and for two concepts.
EVEN_WITHIN, EVEN_ACROSS = 0.15, 0.7
STEEPNESS = 6.0
SAME_THING = 0.6


@dataclass(frozen=True)
class Mention:
    concept: str
    text: str
    key: tuple[str, ...]  # empty for the concept itself
    rows: list[int]  # of the table's embeddings; the most typical first
    visual: bool


@dataclass(frozen=True)
class PhraseEmbeddings:
    """The embedding of each concept in each of its photos, and the phrases that their text uses."""

    embeddings: Floats  # (rows, dimensions); the rows of no mention are other objects, for contrast
    photos: Ints  # (rows,)
    mentions: list[Mention]

    def score(self, first: str, second: str) -> float:
        return self._score(self.find(first), self.find(second))

    def nearest(self, phrase: str, count: int) -> list[Likeness]:
        mention = self.find(phrase)
        others = (
            other
            for other in self.mentions
            if other != mention and (other.visual or len(other.rows) >= LISTED_PHOTOS)
        )
        scored = [
            Likeness(other.text, self._score(mention, other))
            for other in others
            if self._comparable(mention, other)
        ]
        return sorted(scored, key=lambda each: -each.score)[:count]

    def groups(self, phrases: Sequence[str]) -> list[list[str]]:
        from scipy.cluster.hierarchy import fcluster, linkage

        found = list(map(self.find, phrases))
        apart = [1 - self._score(a, b) for k, a in enumerate(found) for b in found[k + 1 :]]
        labels = (
            fcluster(linkage(apart, "average"), 1 - SAME_THING, "distance")
            if apart
            else [1] * len(found)
        )
        return [
            [p for p, own in zip(phrases, labels, strict=True) if own == label]
            for label in dict.fromkeys(labels)
        ]

    def layout(self, mentions: Sequence[Mention]) -> Floats:
        """(mentions, 2), near each other where they look alike, by classical scaling."""
        embeddings = self._spaces[mentions[0].concept]
        means = unit(np.stack([embeddings[mention.rows].mean(axis=0) for mention in mentions]))
        left, values, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
        return np.pad((left * values)[:, :2], ((0, 0), (0, max(0, 2 - len(values)))))

    def find(self, phrase: str) -> Mention:
        """Any spelling will do: "jumping dogs" finds "dog jumping"."""
        words = split_words(phrase)
        matches = [mention for mention in self.mentions if split_words(mention.text) == words]
        for whole in self._wholes.values():
            term = Term.parse(whole.concept)
            keys = [tuple(each.key) for each in mine_phrases(term, {0: [phrase]})]
            if len(keys) == 1 or (
                not keys
                and words
                and Term.parse(phrase).forms[-1:] == term.forms[-1:]
                and len(Term.parse(phrase).forms) == len(term.forms)
            ):
                matches += [
                    m
                    for m in self.mentions
                    if m.concept == whole.concept and [m.key] == (keys or [()])
                ]
        if matches:
            return matches[0]
        known = sorted(
            self.mentions, key=lambda m: (not set(words) & set(m.key), not m.visual, -len(m.rows))
        )
        raise SightloreError(
            f'The model has no phrase "{phrase}" with {FEWEST_PHOTOS} photos or more. It has '
            f"{len(known)}, such as: {', '.join(mention.text for mention in known[:12])}."
        )

    def to_parts(self) -> dict[str, bytes]:
        arrays = {"looks": self.embeddings.astype(np.float16, order="C"), "photos": self.photos}
        mentions = json.dumps(list(map(vars, self.mentions))).encode()
        return {"looks.safetensors": safetensors.save(arrays), "mentions.json": mentions}

    @classmethod
    def from_parts(cls, embeddings: bytes, mentions: bytes) -> "PhraseEmbeddings":
        arrays = safetensors.load(embeddings)
        listed = [Mention(**each | {"key": tuple(each["key"])}) for each in json.loads(mentions)]
        return cls(arrays["looks"].astype(np.float32), arrays["photos"], listed)

    @cached_property
    def _wholes(self) -> dict[str, Mention]:
        return {mention.concept: mention for mention in self.mentions if not mention.key}

    @cached_property
    def _spaces(self) -> dict[str | None, Floats]:
        """Kinds of dog are compared against other dogs; a dog and a puppy, against everything."""
        pools: dict[str | None, Floats] = {
            c: self.embeddings[whole.rows] for c, whole in self._wholes.items()
        }
        other = np.setdiff1d(
            np.arange(len(self.embeddings)), np.concatenate([w.rows for w in self._wholes.values()])
        )
        spaces = {}
        for name, pool in (pools | {None: self.embeddings[other]}).items():
            variances, axes = np.linalg.eigh(np.cov(pool.T))
            spaces[name] = (self.embeddings - pool.mean(axis=0)) @ (
                axes * (variances + DAMPING * variances.mean() + 1e-9) ** -0.5
            )
        return spaces

    @staticmethod
    def _comparable(first: Mention, second: Mention) -> bool:
        return first.concept != second.concept or bool(first.key and second.key)

    def _score(self, first: Mention, second: Mention) -> float:
        if first == second:
            return 1.0
        within = first.concept == second.concept and first.key and second.key
        embeddings = self._spaces[first.concept if within else None]
        sets = [np.array(first.rows), np.array(second.rows)]
        # A photo that has both would make any two phrases look alike.
        apart = [
            own[~np.isin(self.photos[own], self.photos[other])] for own, other in (sets, sets[::-1])
        ]
        a, b = (
            embeddings[alone if len(alone) >= FEWEST_PHOTOS else own]
            for own, alone in zip(sets, apart, strict=True)
        )
        lengths = []
        for each in (a, b):
            noise = each.var(axis=0, ddof=1).sum() / len(each)
            lengths.append(
                max((each.mean(axis=0) ** 2).sum() - noise, 0) + NOISE_SHARE * noise + 1e-9
            )
        alike = a.mean(axis=0) @ b.mean(axis=0) / np.sqrt(np.prod(lengths))
        return round(
            float(sigmoid(STEEPNESS * (alike - (EVEN_WITHIN if within else EVEN_ACROSS)))), 6
        )
