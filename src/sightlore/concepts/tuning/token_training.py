"""Training the head on OWL-ViT's tokens. The tower is frozen, so each view is encoded once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageOps
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from sightlore.common.arrays import Floats
from sightlore.common.boxes import iou
from sightlore.common.cache import Cache
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.reporting import Reporter
from sightlore.common.targets import Targets
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.encoders.owlvit.feature_map import Tokens
from sightlore.concepts.ensemble.token_head import TokenHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.tuning.scenes import Scene, chances_of, scenes_digest, within
from sightlore.nn.box_losses import overlaps, quality, quality_focal_loss
from sightlore.nn.devices import autocast_context, device
from sightlore.nn.loop import Schedule, train

# Windows of a scene: itself, its mirror image, and two closer ones.
WINDOWS = np.array([[0, 0, 1, 1], [1, 0, 0, 1], [0.05, 0.05, 0.75, 0.75], [0.95, 0.25, 0.25, 0.95]])
BATCH = 6
RATE, SHARES = 1e-3, {"linear": 0.3, "box": 0.3}
MATCHED_AMONG = 6  # tokens whose own boxes are nearest to a true one
L1_COST, L1_WEIGHT = 5.0, 2.0
SAME_IOU = 0.4
# Where a photo is not complete, its other tokens count a little as background, unless they score
# so well that they may be more of the same.
UNLABELLED_WEIGHT, UNLABELLED_LIMIT = 0.1, 0.25


@dataclass(frozen=True)
class _View:
    tokens: Tokens
    true: Tensor
    labels: Tensor
    near: Tensor  # the tokens that may be matched
    weights: Tensor  # (tokens, concepts), as background; -1 where nothing is known


class TokenStore:
    """Scenes' tokens, encoded once and cached."""

    def __init__(self, encoder: OwlVit, reporter: Reporter) -> None:
        self._encoder, self._reporter, self._held = encoder, reporter, dict[str, Tokens]()
        self._cache = Cache(f"tokens-{encoder.token_key}")

    def get(self, scenes: Sequence[Scene], views: int = 1) -> list[Tokens]:
        """Each scene's first `views`, scene by scene."""
        wanted = {
            f"{s.key}-{window.tolist()}": (s, window) for s in scenes for window in WINDOWS[:views]
        }
        missing = [key for key in wanted if key not in self._held]
        new = sum(key not in self._cache for key in missing)
        streams, network = stream_count(new), self._encoder.token_network
        if new:
            network.session(streams, self._reporter)

        def load(key: str) -> Tokens:
            def encode() -> bytes:
                scene, window = wanted[key]
                return self._encoder.tokens(
                    _view(scene.image, window), scene.shape, network.runner(streams)
                ).to_bytes()

            return Tokens.from_bytes(self._cache.get_or_make(key, encode))

        loaded = self._reporter.track(
            map_in_order(load, missing, streams), "Encoding tiles", len(missing)
        )
        self._held.update(zip(missing, loaded, strict=True))
        return [
            self._held[f"{s.key}-{window.tolist()}"] for s in scenes for window in WINDOWS[:views]
        ]


def start_head(encoder: OwlVit, classifiers: Linear) -> TokenHead:
    layers = encoder.box_head()
    head = TokenHead(len(classifiers), len(layers[0][0]), len(classifiers.weight))
    head.start, head.start_bias = torch.tensor(classifiers.weight), torch.tensor(classifiers.bias)
    for layer, (weight, bias) in zip(list(head.box)[::2], layers, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return head


def train_token_head(
    head: TokenHead,
    drawn: Sequence[Scene],
    guessed: Sequence[Scene],
    views: int,
    steps: int,
    store: TokenStore,
    reporter: Reporter,
) -> None:
    known = [within(scene.targets, window) for scene in drawn for window in WINDOWS[:views]]
    known += [scene.targets for scene in guessed]
    tokens = store.get(drawn, views) + store.get(guessed)
    all_views = [_prepare(*pair, len(head.bias)) for pair in zip(tokens, known, strict=True)]
    repeats = np.repeat([views, 1], [len(drawn), len(guessed)])
    chances = (chances_of(drawn, guessed) / repeats).repeat(repeats)

    def loss(rng: np.random.Generator) -> Tensor:
        batch = [all_views[k] for k in rng.choice(len(all_views), BATCH, p=chances / chances.sum())]
        return _loss(head, batch)

    schedule, resume = (
        Schedule(steps, RATE, 0.05, shares=SHARES, muon=False),
        scenes_digest(views, drawn, guessed),
    )
    train(head, loss, schedule, reporter, label="Tuning the box heads", resume=resume)


def _view(image: Image.Image, window: Floats) -> Image.Image:
    x0, y0, x1, y1 = (window * (image.size * 2)).round().tolist()
    part = image.crop((min(x0, x1), y0, max(x0, x1), y1))
    return ImageOps.mirror(part) if x1 < x0 else part


def _prepare(tokens: Tokens, targets: Targets, concepts: int) -> _View:
    own, true = torch.tensor(tokens.boxes), torch.tensor(targets.boxes).float()
    nearest = overlaps(own[:, None], true)[1].topk(MATCHED_AMONG, dim=0).indices
    weights = np.full((len(own), concepts), 1.0 if targets.complete else -1.0, np.float32)
    weights[(iou(tokens.boxes, targets.ignored) > SAME_IOU).any(axis=1)] = 0
    weights[(iou(tokens.boxes, targets.boxes) > SAME_IOU).any(axis=1)] = 1
    rejected = iou(tokens.boxes, targets.rejected) > SAME_IOU
    weights[rejected @ (targets.rejected_labels[:, None] == np.arange(concepts))] = 1
    return _View(
        tokens, true, torch.tensor(targets.labels), nearest.unique(), torch.tensor(weights)
    )


def _loss(head: TokenHead, batch: Sequence[_View]) -> Tensor:
    def joined(name: str, near: bool = False) -> Tensor:
        parts = (
            torch.from_numpy(getattr(v.tokens, name))[v.near if near else slice(None)]
            for v in batch
        )
        return torch.cat(list(parts)).to(device())

    extents = torch.cat([torch.tensor(v.tokens.extent).expand(len(v.near), 2) for v in batch]).to(
        device()
    )
    hidden, priors = joined("hidden", True), joined("priors", True)
    with autocast_context():
        all_boxes = head.boxes(hidden, priors, extents).cpu()
    all_logits = head.logits(joined("hidden"), joined("features")).cpu()
    total, matches = torch.zeros(()), 1
    by_view = (
        all_boxes.split([len(v.near) for v in batch]),
        all_logits.split([len(v.weights) for v in batch]),
    )
    for view, boxes, logits in zip(batch, *by_view, strict=True):
        scores, wanted = logits.detach().sigmoid(), torch.zeros_like(logits)
        unlabelled = UNLABELLED_WEIGHT * (scores.amax(dim=1, keepdim=True) < UNLABELLED_LIMIT)
        weights = torch.where(view.weights < 0, unlabelled, view.weights)
        if len(view.true):
            with torch.no_grad():
                cost = (
                    L1_COST * torch.cdist(boxes, view.true, p=1)
                    - 2 * overlaps(boxes[:, None], view.true)[1]
                )
                found, true = linear_sum_assignment(cost - scores[view.near][:, view.labels])
            ious, generalised = overlaps(boxes[found], view.true[true])
            wanted[view.near[found], view.labels[true]], weights[view.near[found]] = (
                quality(ious),
                1,
            )
            total = (
                total
                + (1 - generalised).sum()
                + L1_WEIGHT * (boxes[found] - view.true[true]).abs().sum()
            )
            matches += len(found)
        total = total + (quality_focal_loss(logits, wanted) * weights).sum()
    return total / matches
