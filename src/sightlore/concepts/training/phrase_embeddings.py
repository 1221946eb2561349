"""Keeping what `similar` needs: each photo's embedding in a few dimensions, and its phrases."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import spread
from sightlore.concepts.features.table import RegionTable
from sightlore.concepts.text.similarity import FEWEST_PHOTOS, Mention, PhraseEmbeddings
from sightlore.concepts.training.results import LearnedConcept

DIMENSIONS = 192
OTHER_OBJECTS, A_PHOTO = 800, 8


def embed_phrases(concepts: Sequence[LearnedConcept], table: RegionTable) -> PhraseEmbeddings:
    own_rows = [each.located.instances.rows[each.located.instances.best] for each in concepts]
    others = spread(table.rows_of(np.arange(table.photo_count), A_PHOTO), OTHER_OBJECTS)
    vectors = table.in_context(all_rows := np.concatenate([*own_rows, others]))
    vectors -= vectors.mean(axis=0)
    for block in np.split(vectors, [table.features.appearance_width], axis=1):  # region, then scene
        block /= block.std(axis=0) + block.std() + 1e-9
        block /= np.sqrt((block**2).sum(axis=1).mean()) + 1e-9
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -DIMENSIONS:]

    mentions, start = [], 0
    for concept, own in zip(concepts, own_rows, strict=True):
        name, vocabulary = concept.located.term.name, concept.vocabulary
        rows, visual = start + np.arange(len(own)), {phrase.text for phrase in vocabulary.visual}
        mentions.append(Mention(name, name, (), rows.tolist(), True))
        centred = vectors[rows] - vectors[rows].mean(axis=0)
        for phrase, members in zip(vocabulary.phrases, vocabulary.members.T, strict=True):
            if members.sum() >= FEWEST_PHOTOS:
                typical = np.argsort(-centred[members] @ centred[members].mean(axis=0))
                ranked, is_visual = rows[members][typical].tolist(), phrase.text in visual
                mentions.append(Mention(name, phrase.text, tuple(phrase.key), ranked, is_visual))
        start += len(own)
    return PhraseEmbeddings(vectors, table.photos[all_rows], mentions)
