"""Real symbols of four kinds: the defaults, against the nearest class mean of each encoder."""

from collections import Counter
from dataclasses import replace

import numpy as np
from common import parser
from fewshot_common import Embedded

from sightlore import Reporter, fewshot
from sightlore.pretrained.siglip.encoder import open_siglip
from sightlore.shapes.fewshot.appearance import Specimen, kind_of
from sightlore.shapes.fewshot.episodes import Episodes

EPISODES = 500


def plain_siglip(embedded, examples):
    """The baseline: each image as it is, stretched to SigLIP's square."""
    whole = np.tile([0.0, 0, 1, 1], (len(examples.images), 1))
    vectors = open_siglip(Reporter()).crops(examples.images, whole)
    return replace(embedded, model=replace(embedded.model, vectors=vectors))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=["homus", "bpmn", "icons", "gtsrb"])
    chosen, rng = arguments.parse_args(), np.random.default_rng(0)
    print(Embedded.HEADING, "Strokes alone | SigLIP alone |")
    for name in chosen.sets:
        examples = fewshot.read_examples(chosen.data / "shapes/symbols" / name)
        default = Embedded.of(examples)
        singles = Embedded.of(examples, encoder="strokes"), plain_siglip(default, examples)
        way, most = len(default.classes.names), min(map(len, default.classes.members)) - 1
        kinds = np.array([Specimen.of(image).kind for image in examples.images])
        for shot in (1, min(5, most)):
            drawn = Episodes(default.classes, way, shot).draw(EPISODES, rng)
            alone = "".join(f" {100 * each.right(drawn, shot).mean():.1f} |" for each in singles)
            print(default.row(f"{name}, {way}-way {shot}-shot", drawn, shot) + alone)
            chosen_kinds = Counter(kind_of(kinds[e[:shot].ravel()].tolist()) for e in drawn)
            print(
                f"  Taken for {dict(chosen_kinds)}; scored as {default.model.survey.kind}.",
                flush=True,
            )


if __name__ == "__main__":
    main()
