"""Keeping what `similar` needs: each photo's look in a few dimensions, and its phrases."""

from collections.abc import Sequence

import numpy as np

from sightlore.common.arrays import spread
from sightlore.concepts.detection.detector import describe
from sightlore.concepts.features.regions import Regions
from sightlore.concepts.reports.similarity import FEWEST_PHOTOS, Mention, PhraseEmbeddings
from sightlore.concepts.training.study import Findings

DIMENSIONS = 192
OTHER_OBJECTS, A_PHOTO = 800, 8


def embed_phrases(findings: Sequence[tuple[str, Findings]], regions: Regions) -> PhraseEmbeddings:
    blocks = [found.instances.descriptions[found.best] for _, found in findings]
    photos = [found.instances.photos[found.best] for _, found in findings]
    photo, rank = np.divmod(spread(np.arange(A_PHOTO * len(regions)), OTHER_OBJECTS), A_PHOTO)
    looks = np.vstack([*blocks, describe(regions.features[photo, rank], regions.scene[photo])])
    looks -= looks.mean(axis=0)
    for block in np.split(looks, [regions.features.shape[-1] - 1], axis=1):  # region, then scene
        block /= block.std(axis=0) + block.std() + 1e-9
        block /= np.sqrt((block**2).sum(axis=1).mean()) + 1e-9
    looks = looks @ np.linalg.eigh(looks.T @ looks)[1][:, -DIMENSIONS:]

    mentions, start = [], 0
    for (name, found), own in zip(findings, photos, strict=True):
        rows, visual = start + np.arange(len(own)), {phrase.text for phrase in found.visual}
        mentions.append(Mention(name, name, (), rows.tolist(), True))
        centred = looks[rows] - looks[rows].mean(axis=0)
        for phrase, members in zip(found.phrases, found.members.T, strict=True):
            if members.sum() >= FEWEST_PHOTOS:
                typical = np.argsort(-centred[members] @ centred[members].mean(axis=0))
                mentions.append(
                    Mention(
                        name,
                        phrase.text,
                        tuple(phrase.key),
                        rows[members][typical].tolist(),
                        phrase.text in visual,
                    )
                )
        start += len(own)
    return PhraseEmbeddings(looks, np.concatenate([*photos, photo]), mentions)
