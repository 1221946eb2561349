"""The shipped recogniser, one query at a time, on classes that it never saw."""

import zipfile

import numpy as np
from common import parser, scratch, timed_command

from sightlore import fewshot
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.episodes import Episodes
from sightlore.shapes.fewshot.matching import prototypes
from sightlore.shapes.fewshot.meta_learning import Accuracy

EPISODES = 2000


def embedded(examples):
    model = fewshot.fit(examples.only([0, -1]))
    classes = Classes.of(examples, model.view)
    return classes, model.embedder.embed(classes.images), model.prior


def likenesses(vectors, drawn, shot):
    """(episodes, queries, way), for images drawn as (episodes, shot + queries, way)."""
    way = drawn.shape[2]
    labels = np.tile(np.arange(way), shot)
    return np.stack(
        [
            vectors[e[shot:].ravel()] @ prototypes(vectors[e[:shot].ravel()], labels, way).T
            for e in drawn
        ]
    )


def report(name, likeness, prior):
    way = likeness.shape[2]
    truth = np.arange(likeness.shape[1]) % way
    right = likeness.argmax(axis=2) == truth
    confidence = 1 / np.exp(prior.scale * (likeness - likeness.max(axis=2, keepdims=True))).sum(
        axis=2
    )
    gaps = np.bincount((confidence * 9.999).astype(int).ravel(), (confidence - right).ravel())
    without = np.where(np.arange(way) == truth[:, None], -1, likeness).max(axis=2)
    kept, refused = (likeness.max(axis=2) > prior.strange).mean(), (without <= prior.strange).mean()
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


def whole_commands(archive):
    zipfile.ZipFile(archive).extractall(root := scratch())
    examples, queries = scratch(), scratch()
    for k, character in enumerate(sorted(root.glob("*/*/*"))[:20]):
        first, second, *_ = sorted(character.iterdir())
        (examples / str(k)).mkdir()
        first.rename(examples / str(k) / first.name)
        second.rename(queries / second.name)
    fit, _ = timed_command("fewshot", "fit", examples, "--out", root / "model")
    predict, _ = timed_command("fewshot", "predict", root / "model", queries)
    print(f"fit on 20 classes: {fit:.1f} s. predict on 20 images: {predict:.1f} s.")


def main():
    shapes, rng = parser(__doc__).parse_args().data / "shapes", np.random.default_rng(0)
    omniglot = shapes / "omniglot/images_evaluation.zip"
    print("| | Accuracy, % | Calibration error | Known kept | Unknown refused |")
    classes, vectors, prior = embedded(fewshot.read_examples(omniglot))
    for way, shot in ((5, 1), (20, 1), (5, 5), (20, 5)):
        drawn = Episodes(classes, way, shot).draw(EPISODES, rng)
        report(f"Omniglot, {way}-way {shot}-shot", likenesses(vectors, drawn, shot), prior)
    report(
        "Within one alphabet, 20-way 1-shot",
        likenesses(vectors, within_alphabet(classes, rng), 1),
        prior,
    )
    others = {
        "MNIST": next(shapes.glob("mnist/*images*")),
        "Icons-50": shapes / "icons50/Icons-50-64px.zip",
    }
    for name, source in others.items():
        examples = fewshot.read_examples(source)
        classes, vectors, prior = embedded(examples.only(range(0, len(examples.labels), 4)))
        for shot in (1, 5):
            drawn = Episodes(classes, 10, shot).draw(EPISODES, rng)
            report(f"{name}, 10-way {shot}-shot", likenesses(vectors, drawn, shot), prior)
    whole_commands(omniglot)


if __name__ == "__main__":
    main()
