"""The shipped recogniser, one query at a time, on classes that it never saw."""

import numpy as np
from common import parser, unzipped

from sightlore import fewshot
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.meta_learning import Accuracy
from sightlore.shapes.fewshot.prototypes import prototypes

EPISODES = 2000


def embedded(examples):
    model = fewshot.fit(examples.only([0, -1]))
    classes = Classes.of(examples, model.view)
    return classes, model.embedder.embed(classes.images), model.prior


def similarities(vectors, drawn, shot):
    """(episodes, queries, way), for images drawn as (episodes, shot + queries, way)."""
    way = drawn.shape[2]
    labels = np.tile(np.arange(way), shot)
    return np.stack(
        [
            vectors[e[shot:].ravel()] @ prototypes(vectors[e[:shot].ravel()], labels, way).T
            for e in drawn
        ]
    )


def report(name, similarity, prior):
    way = similarity.shape[2]
    truth = np.arange(similarity.shape[1]) % way
    right = similarity.argmax(axis=2) == truth
    confidence = 1 / np.exp(prior.scale * (similarity - similarity.max(axis=2, keepdims=True))).sum(
        axis=2
    )
    gaps = np.bincount((confidence * 9.999).astype(int).ravel(), (confidence - right).ravel())
    without = np.where(np.arange(way) == truth[:, None], -1, similarity).max(axis=2)
    kept, refused = (
        (similarity.max(axis=2) > prior.reject_threshold).mean(),
        (without <= prior.reject_threshold).mean(),
    )
    figures = f"{abs(gaps).sum() / right.size:.3f} | {kept:.0%} | {refused:.0%}"
    print(f"| {name} | {Accuracy.of(right.mean(axis=1))} | {figures} |", flush=True)


def within_alphabet(classes, rng):
    """Omniglot's files are in the order of their drawers, who are the same through an alphabet."""
    alphabets = np.array([name.split("/")[0] for name in classes.names])
    large = [a for a in np.unique(alphabets) if (alphabets == a).sum() >= 20]
    members, drawn = np.array(classes.members), []
    for alphabet in rng.choice(large, EPISODES):
        characters = rng.choice(np.flatnonzero(alphabets == alphabet), 20, replace=False)
        drawn.append(members[characters][:, rng.choice(20, 2, replace=False)].T)
    return np.array(drawn)


def main():
    shapes, rng = parser(__doc__).parse_args().data / "shapes", np.random.default_rng(0)
    omniglot = shapes / "omniglot/images_evaluation.zip"
    print("| | Accuracy, % | Calibration error | Known kept | Unknown refused |")
    classes, vectors, prior = embedded(fewshot.read_examples(omniglot))
    for way, shot in ((5, 1), (20, 1), (5, 5), (20, 5)):
        drawn = Episodes(classes, way, shot).draw(EPISODES, rng)
        report(f"Omniglot, {way}-way {shot}-shot", similarities(vectors, drawn, shot), prior)
    report(
        "Within one alphabet, 20-way 1-shot",
        similarities(vectors, within_alphabet(classes, rng), 1),
        prior,
    )
    others = {
        "MNIST": fewshot.read_examples(next(shapes.glob("mnist/*images*"))),
        "Icons-50": fewshot.icons50(unzipped(shapes / "icons50/Icons-50-64px.zip")),
    }
    for name, examples in others.items():
        classes, vectors, prior = embedded(examples.only(range(0, len(examples.labels), 2)))
        for shot in (1, 5):
            drawn = Episodes(classes, 10, shot).draw(EPISODES, rng)
            report(f"{name}, 10-way {shot}-shot", similarities(vectors, drawn, shot), prior)


if __name__ == "__main__":
    main()
