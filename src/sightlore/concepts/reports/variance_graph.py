"""The space of a concept's visual variance, laid out for the atlas."""

from dataclasses import dataclass

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.concepts.records import BoxedPhoto, Concept
from sightlore.concepts.text.similarity import PhraseEmbeddings

WIDTH, HEIGHT = 1100, 560
LETTER, LINE = 7.4, 27  # the room that a label takes
MOST_PHRASES = 40
PHRASE_PHOTOS = 4


@dataclass(frozen=True)
class Node:
    text: str
    variant: int  # its place in the concept's list
    x: float
    y: float
    leader: int  # the node of the phrase that names its variant
    examples: list[BoxedPhoto]  # empty for that one, whose photos are the variant's


def variance_graph(
    concept: Concept, embeddings: PhraseEmbeddings, photo_names: list[str]
) -> list[Node]:
    mentions = {m.text: m for m in embeddings.mentions if m.concept == concept.name and m.key}
    leaders = [(k, v.name) for k, v in enumerate(concept.variants) if v.name in mentions]
    if len(leaders) < 2:
        return []
    others = [
        (k, text)
        for k, name in leaders
        for text in concept.variants[k].phrases
        if text in mentions and text != name
    ]
    others = sorted(others, key=lambda each: -len(mentions[each[1]].rows))[:MOST_PHRASES]
    texts = [text for _, text in leaders + others]
    boxed = {example.file: example for example in concept.variants[0].examples}
    places = _spread_out(
        embeddings.layout([mentions[text] for text in texts]),
        np.array([LETTER * len(t) + 22 for t in texts]),
    )
    numbers = [k for k, _ in leaders]
    nodes: list[Node] = []
    for (variant, text), (x, y) in zip(leaders + others, places.round().tolist(), strict=True):
        rows = mentions[text].rows[: PHRASE_PHOTOS * (len(nodes) >= len(leaders))]
        nodes.append(
            Node(
                text,
                variant,
                x,
                y,
                numbers.index(variant),
                [boxed[photo_names[embeddings.photos[r]]] for r in rows],
            )
        )
    return nodes


def _spread_out(places: Floats, widths: Floats) -> Floats:
    """Each label takes the free spot nearest its own, in order."""
    scaled = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)
    wanted = (0.08 + 0.84 * scaled) * (WIDTH, HEIGHT)
    spots = np.stack(
        np.meshgrid(np.arange(0, WIDTH, 10), np.arange(LINE, HEIGHT - LINE / 2, LINE)), axis=-1
    ).reshape(-1, 2)
    taken = np.zeros_like(wanted)
    for k, width in enumerate(widths):
        beside = abs(spots[:, None, 0] - taken[:k, 0]) < (width + widths[:k]) / 2
        blocked = (beside & (spots[:, None, 1] == taken[:k, 1])).any(axis=1)
        blocked |= abs(spots[:, 0] - WIDTH / 2) > (WIDTH - width) / 2
        taken[k] = spots[(np.linalg.norm(spots - wanted[k], axis=1) + 1e6 * blocked).argmin()]
    return np.asarray(taken)
