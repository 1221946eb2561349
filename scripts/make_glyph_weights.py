"""Remake the shipped `glyphs` weights from Omniglot's background set. A stopped run resumes."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from sightlore import Reporter, fewshot, tangram
from sightlore.nn.devices import as_batch, autocast_forward
from sightlore.nn.loop import Schedule, train
from sightlore.nn.tensors import tensors_of
from sightlore.shapes.fewshot.classes import Classes
from sightlore.shapes.fewshot.cosine_classifier import HANDWRITING
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.encoder_training import calibrate
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.network import Network
from sightlore.shapes.networks.registry import build
from sightlore.shapes.networks.weights import PretrainedNetwork, read_weights
from sightlore.shapes.tangram.generation import generate_solution
from sightlore.shapes.tangram.sketches import choose_sketches, draw_sketches
from sightlore.shapes.training.augmentation import POSES, dihedral
from sightlore.shapes.training.contrastive import contrastive_loss

STEPS = {"glyph-40": 6000, "glyph-56": 11_000}
BROADENING_STEPS, FIGURES = 700, 2000
LOOSEST = 0.25  # the bar of --reject with one example a class; see `keeping_threshold`
SKETCHED, CHARACTERS = 40, 48  # a step; a figure gives two sketches


def broaden(network: Network, seen: Classes) -> None:
    """Omniglot has one pen and tidy hands. Sketches of tangrams have many, and some are blurred."""
    rng, members = np.random.default_rng(0), np.array(seen.members)
    layouts = np.stack([generate_solution(rng).layout for _ in range(FIGURES)])

    def loss(rng: np.random.Generator) -> torch.Tensor:
        sketches = choose_sketches(rng.choice(layouts, SKETCHED), rng).twice()
        sketched = as_batch(draw_sketches(sketches, network.side, rng))
        # Neighbours are of one alphabet, and so hard to tell apart.
        characters = (rng.integers(len(members)) + np.arange(CHARACTERS)) % len(members)
        drawers = rng.permuted(members[characters], axis=1)[:, :2].T.ravel()
        written = dihedral(HANDWRITING(as_batch(seen.images[drawers])), int(rng.integers(POSES)))
        images = torch.cat([part.chunk(2)[k] for k in (0, 1) for part in (sketched, written)])
        blurred = torch.as_tensor(rng.random(len(images)) < 0.25)
        small = functional.interpolate(images[blurred], int(rng.integers(18, 30)), mode="area")
        images[blurred] = functional.interpolate(small, network.side, mode="bilinear")
        peaks = images.amax(dim=(2, 3), keepdim=True).clamp(min=0.1)
        return contrastive_loss(
            autocast_forward(network, (1.15 * images / peaks).clamp(max=1)), 0.07
        )

    before = tensors_of(network)
    train(network, loss, Schedule(BROADENING_STEPS, 2e-3), Reporter(), resume="broaden")
    blend(network, before)


def blend(network: Network, before: dict[str, torch.Tensor]) -> None:
    """Weights partway back to those before keep the best of both (Wortsman et al. 2022)."""
    for name, value in network.state_dict().items():
        if value.is_floating_point():
            value.lerp_(before[name].to(value.device), 0.3)


def joined(members: list[Network], unseen: fewshot.Examples) -> PretrainedNetwork:
    pair = build("glyph")
    for member, trained in zip(pair.layers, members, strict=True):
        member.load_state_dict(trained.state_dict())
    view = View("drawing", pair.side)
    calibration = calibrate(Embedder(pair, POSES, straightens=True), Classes.of(unseen, view))
    about = {"view": view.kind, "poses": POSES, "straightens": True, "loosest": LOOSEST}
    return PretrainedNetwork(pair, {}, about | {"calibration": calibration.to_json()})


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("background", type=Path, help="images_background.zip")
    arguments.add_argument("out", type=Path, help="a folder, which gets glyphs.safetensors")
    options = arguments.parse_args()
    examples, members = fewshot.read_examples(options.background), []
    for name, steps in STEPS.items():
        start = options.out / f"{name}-start"
        tangram.pretrain(out=start, recipe="paper", network=name, steps=300, generated=4000)
        trained = fewshot.train(
            examples, out=options.out / name, method="glyphs", start=start, steps=steps
        )
        left_out = np.isin(examples.labels, trained.left_out)
        members.append(member := read_weights(trained.path).network)
        seen = examples.only(np.flatnonzero(~left_out))
        broaden(member, Classes.of(seen, View("drawing", member.side)))
    weights = joined(members, examples.only(np.flatnonzero(left_out)))
    (options.out / "glyphs.safetensors").write_bytes(weights.to_bytes())


if __name__ == "__main__":
    main()
