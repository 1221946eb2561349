"""Remake the shipped `glyphs` weights from Omniglot's background set. A stopped run resumes."""

import argparse
from pathlib import Path

from sightlore import fewshot, tangram
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.cosine_classifier import POSES
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.encoder_training import calibrate
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.registry import build
from sightlore.shapes.networks.weights import PretrainedNetwork, read_weights

STEPS = {"glyph-40": 6000, "glyph-56": 11_000}


def joined(members: list[Path], unseen: fewshot.Examples) -> PretrainedNetwork:
    pair = build("glyph")
    for member, path in zip(pair.layers, members, strict=True):
        member.load_state_dict(read_weights(path).network.state_dict())
    view = View("drawing", pair.side)
    calibration = calibrate(Embedder(pair, POSES), Classes.of(unseen, view))
    return PretrainedNetwork(
        pair, {}, {"view": view.kind, "poses": POSES, "calibration": calibration.to_json()}
    )


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("background", type=Path, help="images_background.zip")
    arguments.add_argument("out", type=Path, help="a folder, which gets glyphs.safetensors")
    options = arguments.parse_args()
    examples = fewshot.read_examples(options.background)
    for name, steps in STEPS.items():
        start = options.out / f"{name}-start"
        tangram.pretrain(out=start, network=name, steps=300, generated=4000)
        trained = fewshot.train(
            examples, out=options.out / name, method="glyphs", start=start, steps=steps
        )
    unseen = [k for k, label in enumerate(examples.labels) if label in trained.left_out]
    weights = joined([options.out / name for name in STEPS], examples.only(unseen))
    (options.out / "glyphs.safetensors").write_bytes(weights.to_bytes())


if __name__ == "__main__":
    main()
