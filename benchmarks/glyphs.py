"""The shipped stroke network, one query at a time, on classes that it never saw."""

import zipfile

import numpy as np
from common import parser, scratch
from fewshot_common import Embedded

from sightlore import fewshot
from sightlore.shapes.fewshot.episodes import Episodes

EPISODES = 1000


def within_alphabet(classes, rng):
    """Omniglot's files are in the order of their drawers, who are the same through an alphabet."""
    alphabets = np.array([name.split("/")[0] for name in classes.names])
    large = [a for a in np.unique(alphabets) if (alphabets == a).sum() >= 20]
    members, drawn = np.array(classes.members), []
    for alphabet in rng.choice(large, EPISODES):
        characters = rng.choice(np.flatnonzero(alphabets == alphabet), 20, replace=False)
        drawn.append(members[characters][:, rng.choice(members.shape[1], 2, replace=False)].T)
    return np.array(drawn)


def errors_in_runs(archive):
    """Lake's 20 runs of 20 queries, on which people and BPL were measured."""
    zipfile.ZipFile(archive).extractall(folder := scratch())
    wrong = []
    for key in sorted(folder.rglob("class_labels.txt")):
        pairs = [[key.parents[1] / name for name in line.split()] for line in key.open()]
        model = fewshot.fit(fewshot.Examples([s for _, s in pairs], [s.name for _, s in pairs]))
        wrong += [model.predict(query).label != support.name for query, support in pairs]
    return f"{sum(wrong)} errors in {len(wrong)}"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--each", type=int, default=20, help="drawings of an Omniglot character")
    chosen, rng = arguments.parse_args(), np.random.default_rng(0)
    shapes = chosen.data / "shapes"
    examples = fewshot.read_examples(shapes / "omniglot/images_evaluation.zip")
    omniglot = Embedded.of(
        examples.only([k for k in range(len(examples.labels)) if k % 20 < chosen.each])
    )
    print(Embedded.HEADING)
    for way, shot in ((5, 1), (20, 1), (5, 5), (20, 5)):
        drawn = Episodes(omniglot.classes, way, shot).draw(EPISODES, rng)
        print(omniglot.row(f"Omniglot, {way}-way {shot}-shot", drawn, shot), flush=True)
    print(
        omniglot.row(
            "Within one alphabet, 20-way 1-shot", within_alphabet(omniglot.classes, rng), 1
        )
    )
    mnist = Embedded.of(
        fewshot.read_examples(next(shapes.glob("mnist/*images*"))).only(range(1000))
    )
    for shot in (1, 5):
        print(
            mnist.row(
                f"MNIST, 10-way {shot}-shot",
                Episodes(mnist.classes, 10, shot).draw(EPISODES, rng),
                shot,
            )
        )
    print("Lake's runs:", errors_in_runs(shapes / "omniglot/one-shot-runs.zip"))


if __name__ == "__main__":
    main()
