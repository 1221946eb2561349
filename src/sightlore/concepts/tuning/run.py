"""Tuning an ensemble: train, judge on held-out photos, label the unboxed ones, and train again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from safetensors import numpy as safetensors
from threadpoolctl import threadpool_limits
from torch import nn

from sightlore.common import defaults
from sightlore.common.arrays import Bools, spread
from sightlore.common.cache import Cache
from sightlore.common.parallel import core_count, map_in_order
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.dense import DenseNetwork
from sightlore.concepts.ensemble.detector import Ensemble, dense_candidates, token_candidates
from sightlore.concepts.ensemble.fusion import (
    Candidates,
    Labelled,
    decide,
    fuse,
    logit,
    suppress_by_label,
)
from sightlore.concepts.ensemble.settings import (
    DENSE,
    TOKEN_HEAD,
    EnsembleSettings,
    StoredEnsemble,
    Tiling,
)
from sightlore.concepts.ensemble.token_head import TokenHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.supervision import Outcomes, Targets, targets_of
from sightlore.concepts.tuning.dense_training import train_dense
from sightlore.concepts.tuning.pseudo_labels import pseudo_label
from sightlore.concepts.tuning.scenes import Scene, choose_tiling, cut_scenes, nested_pairs
from sightlore.concepts.tuning.token_training import (
    WINDOWS,
    TokenStore,
    start_head,
    train_token_head,
)
from sightlore.concepts.tuning.validation import (
    MIDDLE,
    SLOPE,
    calibrate,
    choose_shares,
    choose_threshold,
    hold_out,
    outcomes_of,
)
from sightlore.media.archives import is_present
from sightlore.nn.devices import seeded
from sightlore.nn.loop import digest
from sightlore.nn.resnet import pretrained_resnet18
from sightlore.nn.tensors import tensors_of

DENSE_STEPS, TOKEN_STEPS = (300, 1000), (200, 200)  # in the first round and the second
QUICK_STEPS = 60
MOST_DRAWN, MOST_UNBOXED = 500, 110  # tiles
MOST_VIEWS = 160
TRUSTED_TEXT = 0.95  # of its claims on the complete photos must be true


@dataclass(frozen=True)
class Tuned:
    ensemble: StoredEnsemble
    held_out: list[Outcomes] | None  # by concept; none if too few photos are complete
    found: dict[int, Labelled]  # by photo, for the unboxed ones that it was run on


def tune(
    terms: Sequence[Term], places: list[int], starts: Linear, run: TrainingRun, quick: bool
) -> Tuned:
    """`places` are the terms' among the model's concepts, and `starts` what is known of each
    without its boxes. `quick` leaves out the dense network and the unboxed photos."""
    tuner = _Tuner(terms, run, places)
    count, members = len(terms), tuner.members
    if isinstance(run.encoder, OwlVit):
        members[TOKEN_HEAD] = start_head(run.encoder, starts)
    held = hold_out(tuner.drawn, count)
    first = [scene for scene in tuner.drawn if not any(scene is other for other in held)]
    tuner.train_token_head(first, [], TOKEN_STEPS[0])
    if not (quick and members):
        # With no complete photo, only the head's guesses can say what is background.
        guessed = [] if any(scene.targets.complete for scene in first) else tuner.guess()
        with seeded(0):
            members[DENSE] = DenseNetwork(
                count, pretrained_resnet18(defaults.PHOTO_ENCODER, run.reporter)
            )
        tuner.settings = replace(tuner.settings, shares=_equal_shares(members, count))
        tuner.train_dense(first, guessed, DENSE_STEPS[0])

    fused = tuner.validate(held) if held else []
    guessed = [] if quick else tuner.guess()
    tuner.train_token_head(tuner.drawn, guessed, QUICK_STEPS if quick else TOKEN_STEPS[1])
    tuner.train_dense(tuner.drawn, guessed, DENSE_STEPS[1])
    return tuner.finish(tuner.set_threshold(fused, held) if held else None)


def retune(terms: Sequence[Term], stored: StoredEnsemble, run: TrainingRun) -> Tuned:
    """After a correction: a few more steps of the token head alone, on tokens that are cached."""
    tuner = _Tuner(terms, run, Ensemble.load(stored))
    tuner.train_token_head(tuner.drawn, [], QUICK_STEPS, views=2)
    return tuner.finish(None)


class _Tuner:
    def __init__(
        self, terms: Sequence[Term], run: TrainingRun, earlier: Ensemble | list[int]
    ) -> None:
        """`earlier` is an ensemble to go on from, or the places of a new one's concepts."""
        self._run, self._terms, count = run, terms, len(terms)
        known = targets_of(run.collection, terms)
        if isinstance(earlier, Ensemble):
            self.settings, self.members = earlier.settings, earlier.members
        else:
            tiling = choose_tiling(list(known.values()), [run.collection.sizes[k] for k in known])
            nested = nested_pairs(list(known.values()), count)
            shares = {TOKEN_HEAD: [1.0] * count}
            self.settings = EnsembleSettings(
                earlier, tiling, shares, SLOPE, [MIDDLE] * count, nested
            )
            self.members = nn.ModuleDict()
        self.drawn, self._unboxed = _cut(known, terms, self.settings.tiling, run)
        self._store = (
            TokenStore(run.encoder, run.reporter) if isinstance(run.encoder, OwlVit) else None
        )

    def train_token_head(
        self, drawn: list[Scene], guessed: list[Scene], steps: int, views: int = len(WINDOWS)
    ) -> None:
        if self._store and isinstance(head := dict(self.members).get(TOKEN_HEAD), TokenHead):
            views = int(np.clip(MOST_VIEWS // len(self.drawn), 1, views))
            train_token_head(head, drawn, guessed, views, steps, self._store, self._run.reporter)

    def train_dense(self, drawn: list[Scene], guessed: list[Scene], steps: int) -> None:
        if isinstance(network := dict(self.members).get(DENSE), DenseNetwork):
            train_dense(
                network, drawn, guessed, self.settings.tiling.side, steps, self._run.reporter
            )

    def validate(self, held: list[Scene]) -> list[Labelled]:
        """Sets the members' shares and the calibration, and drops a member that is of no use."""
        candidates, count = self._candidates(held), len(self._terms)
        shares = choose_shares(candidates, held, count)
        for name in set(self.members) - set(shares):
            del self.members[name]
        fused = [fuse({name: each[name] for name in shares}, shares) for each in candidates]
        self.settings = replace(
            self.settings, shares=shares, middles=calibrate(outcomes_of(fused, held, count))
        )
        return fused

    def set_threshold(self, fused: list[Labelled], held: list[Scene]) -> list[Outcomes]:
        """Moves the scores so that 0.5 suits. `fused` is from before `held` were trained on."""

        def outcomes() -> list[Outcomes]:
            found = [decide(each, self.settings) for each in fused]
            return outcomes_of(found, held, len(self._terms))

        counts = [len(scene.targets.boxes) for scene in self.drawn if scene.targets.complete]
        threshold = choose_threshold(
            Outcomes.joined(outcomes()).f1(), self._detect(self._unboxed), float(np.mean(counts))
        )
        middles = np.add(self.settings.middles, logit(np.array(threshold)) / self.settings.slope)
        self.settings = replace(self.settings, middles=middles.tolist())
        return outcomes()

    def guess(self) -> list[Scene]:
        scenes = self._unfinished()
        return pseudo_label(scenes, self._detect(scenes), _trusted_tags(self._terms, self._run))

    def finish(self, held_out: list[Outcomes] | None) -> Tuned:
        scenes, by_photo = self._unfinished(), dict[int, list[Labelled]]()
        for scene, found in zip(scenes, self._detect(scenes), strict=True):
            by_photo.setdefault(scene.photo, []).append(scene.grid.placed(found, scene.tile))
        found_in = {
            photo: suppress_by_label(Labelled.joined(parts)) for photo, parts in by_photo.items()
        }
        return Tuned(Ensemble(self.settings, self.members).stored(), held_out, found_in)

    def _unfinished(self) -> list[Scene]:
        return [scene for scene in self.drawn if not scene.targets.complete] + self._unboxed

    def _detect(self, scenes: list[Scene]) -> list[Labelled]:
        with threadpool_limits(1, "blas"):
            return [
                decide(fuse(each, self.settings.shares), self.settings)
                for each in self._candidates(scenes)
            ]

    def _candidates(self, scenes: list[Scene]) -> list[dict[str, Candidates]]:
        members: dict[str, list[Candidates]] = {}
        if self._store and TOKEN_HEAD in self.members:
            members[TOKEN_HEAD] = [
                token_candidates(self.members[TOKEN_HEAD], t) for t in self._store.get(scenes)
            ]
        if DENSE in self.members:
            network, cache = self.members[DENSE], Cache("candidates")
            state = digest(*(tensor.numpy() for tensor in tensors_of(network).values()))

            def run(scene: Scene) -> Candidates:
                def make() -> bytes:
                    found = dense_candidates(
                        network, scene.image, scene.shape, self.settings.tiling.side
                    )
                    return safetensors.save(vars(found.likeliest()))

                return Candidates(**safetensors.load(cache.get_or_make(state + scene.key, make)))

            members[DENSE] = list(
                map(run, self._run.reporter.track(scenes, "Detecting", len(scenes)))
            )
        return [
            dict(zip(members, each, strict=True)) for each in zip(*members.values(), strict=True)
        ]


def _equal_shares(members: nn.ModuleDict, concepts: int) -> dict[str, list[float]]:
    return {name: [1 / len(members)] * concepts for name in members}


def _cut(
    known: dict[int, Targets], terms: Sequence[Term], tiling: Tiling, run: TrainingRun
) -> tuple[list[Scene], list[Scene]]:
    """The scenes that a person has said something of, and some others: first, photos whose text
    names a concept."""
    photos = run.collection.photos

    def scenes_of(chosen: Sequence[int], most: int) -> list[Scene]:
        def cut(k: int) -> list[Scene]:
            targets = known.get(k, Targets.none())
            return list(cut_scenes(photos[k].path, k, targets, tiling, max(1, most // len(chosen))))

        return [scene for some in map_in_order(cut, chosen, core_count()) for scene in some]

    rarity = 1 / np.bincount(
        np.concatenate([each.labels for each in known.values()]), minlength=len(terms)
    ).clip(1)
    drawn = sorted(
        sorted(known, key=lambda k: -rarity[known[k].labels].max(initial=0))[:MOST_DRAWN]
    )
    if len(drawn) < len(known):
        run.reporter.note(
            f"Tuning on {len(drawn)} of the {len(known)} annotated photos, by rarity."
        )
    others = np.setdiff1d(np.arange(len(photos)), list(known))
    others = (
        others[[is_present(photos[k].path) for k in others.tolist()]] if len(others) else others
    )
    named = np.any([run.collection.named[term] for term in terms], axis=0)[others]
    chosen = spread(others[named], MOST_UNBOXED * 3 // 4)
    chosen = np.union1d(chosen, spread(np.setdiff1d(others, chosen), MOST_UNBOXED - len(chosen)))
    return scenes_of(drawn, MOST_DRAWN), scenes_of(chosen.tolist(), MOST_UNBOXED)


def _trusted_tags(terms: Sequence[Term], run: TrainingRun) -> Bools | None:
    """(photos, terms), if the complete photos show that the text lists just what a photo has."""
    tags = np.array(
        [[term.occurs_in_any(p.texts) for term in terms] for p in run.collection.photos]
    )
    complete = {k: each for k, each in targets_of(run.collection, terms).items() if each.complete}
    shown = np.array([np.isin(np.arange(len(terms)), each.labels) for each in complete.values()])
    if not complete or not tags.any(axis=1).mean() > 0.5:
        return None
    return (
        tags
        if (tags[list(complete)] == shown)[tags[list(complete)] | shown].mean() >= TRUSTED_TEXT
        else None
    )
