"""Everything that a model was learned from, so that it can be corrected and learned again."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sightlore.common.files import name_as_text, text_as_path
from sightlore.concepts.annotations import Annotations
from sightlore.concepts.records import Box, Credit, DroppedPhoto, Photo
from sightlore.concepts.sources.places import download_path
from sightlore.concepts.text.phrases import Phrase, PhraseKey


@dataclass(frozen=True)
class ExamplePhoto:
    """The user's word that a photo shows a concept."""

    concept: str
    photo: str
    box: Box | None = None  # only in formats 1 and 2; `revise` makes it an annotation


@dataclass(frozen=True)
class ExcludedVariant:
    phrases: list[str]  # the first is its name; all are among the excluded phrases too
    photos: list[str]


@dataclass(frozen=True)
class TrainingConfig:
    concepts: list[str]
    source: str  # a service's name, a folder, or "" when there are only examples
    photos: list[Photo]
    unfetched: list[DroppedPhoto]
    ngrams: dict[str, list[Phrase]]  # by concept
    all_photos: bool
    max_variants: int
    max_photos: int
    notice: str
    sense: int  # from 1, or 0 for all; only searches have senses
    private: bool  # it began with examples, which then outrank what the word usually means
    examples: list[ExamplePhoto] = field(default_factory=list)
    excluded_phrases: list[str] = field(default_factory=list)
    excluded_photos: list[str] = field(default_factory=list)
    excluded_variants: list[ExcludedVariant] = field(default_factory=list)
    periods: list[int] = field(default_factory=list)  # decades that a service was searched for
    index: str = ""  # the folder of the index that has the photos' regions, if any
    fast: bool = False
    # By the digest of a photo's content. A model stores these in a file of their own.
    annotations: dict[str, Annotations] = field(default_factory=dict)

    @property
    def excluded_names(self) -> list[str]:
        """The excluded phrases, with a variant's name standing for its others."""
        others = {phrase for each in self.excluded_variants for phrase in each.phrases[1:]}
        return [phrase for phrase in self.excluded_phrases if phrase not in others]

    def to_bytes(self) -> bytes:
        stored = asdict(replace(self, ngrams={}, annotations={}))
        del stored["annotations"]
        for photo in stored["photos"]:
            photo["path"] = "" if photo["url"] else name_as_text(photo["path"])
        stored["ngrams"] = {c: [[*p.key, p.text] for p in ps] for c, ps in self.ngrams.items()}
        return json.dumps(stored).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> "TrainingConfig":
        stored = json.loads(content)
        stored["photos"] = [_photo(**photo) for photo in stored["photos"]]
        stored["unfetched"] = [DroppedPhoto(**photo) for photo in stored["unfetched"]]
        stored["examples"] = [
            ExamplePhoto(**example | {"box": example["box"] and tuple(example["box"])})
            for example in stored["examples"]
        ]
        variants = stored.get("excluded_variants", [])
        stored["excluded_variants"] = [ExcludedVariant(**variant) for variant in variants]
        stored["ngrams"] = {
            concept: [Phrase(PhraseKey(relation, lemma), text) for relation, lemma, text in phrases]
            for concept, phrases in stored["ngrams"].items()
        }
        return cls(**stored)


def _photo(
    path: str, name: str, texts: list[str], url: str, credit: Any, year: int | None = None
) -> Photo:
    file = download_path(url) if url else text_as_path(path)
    return Photo(file, name, tuple(texts), url, credit and Credit(**credit), year)
