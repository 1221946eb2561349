"""An ensemble in training, with its scenes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations

import numpy as np
from safetensors import numpy as safetensors
from threadpoolctl import threadpool_limits
from torch import nn

from sightlore.common import defaults
from sightlore.common.arrays import Ints
from sightlore.common.cache import Cache
from sightlore.common.parallel import map_in_order, stream_count
from sightlore.common.targets import Targets
from sightlore.concepts.encoders.owlvit.encoder import OwlVit
from sightlore.concepts.ensemble.detector import Ensemble, run_module, token_candidates
from sightlore.concepts.ensemble.fusion import (
    Candidates,
    Labelled,
    decide,
    fuse,
    logit,
    suppress_by_label,
)
from sightlore.concepts.ensemble.inference import dense_candidates
from sightlore.concepts.ensemble.settings import (
    DENSE,
    TOKEN_HEAD,
    EnsembleSettings,
    StoredEnsemble,
)
from sightlore.concepts.ensemble.token_head import TokenHead
from sightlore.concepts.features.linear import Linear
from sightlore.concepts.text.vocabulary import is_a_kind_of
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.collection import TrainingRun
from sightlore.concepts.training.presence import has_background
from sightlore.concepts.training.results import Localisation
from sightlore.concepts.training.supervision import Outcomes, nested_pairs, targets_of
from sightlore.concepts.tuning.augmentation import Crops
from sightlore.concepts.tuning.pseudo_labels import ABSENT, pseudo_label, trusted_tags
from sightlore.concepts.tuning.relabelling import relabel
from sightlore.concepts.tuning.sampling import (
    MOST_DRAWN,
    MOST_UNBOXED,
    drawn_photos,
    scenes_of,
    unboxed_photos,
)
from sightlore.concepts.tuning.scenes import Scene, choose_tiling, scenes_digest
from sightlore.concepts.tuning.token_training import (
    WINDOWS,
    TokenStore,
    start_head,
    train_token_head,
)
from sightlore.concepts.tuning.validation import (
    FEWEST_COMPLETE,
    MIDDLE,
    SLOPE,
    calibrate,
    choose_shares,
    choose_stretch,
    choose_threshold,
    outcomes_of,
)
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.dense_training import train_dense
from sightlore.nn.devices import core_share, seeded
from sightlore.nn.loop import digest
from sightlore.nn.resnet import pretrained_resnet18
from sightlore.nn.tensors import tensors_of

MOST_VIEWS, MOST_SIZED = 160, 30


@dataclass(frozen=True)
class Tuned:
    ensemble: StoredEnsemble
    held_out: list[Outcomes] | None  # by concept; none if too few photos are complete
    found: dict[int, Labelled]  # by photo, for the unboxed ones that it was run on


class Tuner:
    def __init__(
        self,
        terms: Sequence[Term],
        ensemble: Ensemble,
        learned_from_text: Sequence[bool],
        run: TrainingRun,
    ) -> None:
        self._run, self._terms = run, terms
        self.settings, self.members = ensemble.settings, ensemble.members
        known, tiling = targets_of(run.collection, terms), self.settings.tiling
        drawn, unboxed = (
            drawn_photos(known, len(terms), run),
            unboxed_photos(terms, list(known), run),
        )
        self.drawn = scenes_of(drawn, known, tiling, MOST_DRAWN, run)
        self._unboxed = scenes_of(unboxed, known, tiling, MOST_UNBOXED, run)
        self.unfinished = [s for s in self.drawn if not s.targets.complete] + self._unboxed
        counts = [len(scene.targets.boxes) for scene in self.drawn if scene.targets.complete]
        self._usual_count = float(np.mean(counts)) if len(counts) >= FEWEST_COMPLETE else 0
        self.tags = trusted_tags(terms, learned_from_text, run)
        self._store = (
            TokenStore(run.encoder, run.reporter) if isinstance(run.encoder, OwlVit) else None
        )

    @classmethod
    def start(cls, located: Sequence[Localisation], places: list[int], run: TrainingRun) -> "Tuner":
        """With what is known of each concept, as a head on OWL-ViT's tokens."""
        terms, count, members = [each.term for each in located], len(located), nn.ModuleDict()
        known = targets_of(run.collection, terms)
        sized = list(known.items()) + [
            (photo, replace(Targets.none(), boxes=box[None], labels=np.array([label])))
            for label, each in enumerate(located)
            if each.evidence.self_trained
            for photo, box in zip(each.instances.photos.tolist(), each.instances.boxes, strict=True)
            if not any(targets.complete for targets in known.values()) or not each.evidence.fit
        ]
        tiling = choose_tiling([t for _, t in sized], [run.collection.sizes[k] for k, _ in sized])
        nested = np.array(nested_pairs(list(known.values()), count))
        for (i, a), (j, b) in permutations(enumerate(located), 2):  # where no boxes could show it
            nested[i, j] |= not (a.evidence.fit and b.evidence.fit) and is_a_kind_of(
                a.term.noun, b.term.noun
            )
        settings = EnsembleSettings(
            places,
            tiling,
            {TOKEN_HEAD: [1.0] * count},
            SLOPE,
            [MIDDLE] * count,
            (nested | nested.T).tolist(),
        )
        if isinstance(run.encoder, OwlVit):
            starts = [each.evidence.start for each in located if each.evidence.start]
            members[TOKEN_HEAD] = start_head(run.encoder, Linear.stack(starts))
        from_text = [
            each.evidence.self_trained
            and not each.grounding.zero_shot
            and has_background(each.named)
            for each in located
        ]
        return cls(terms, Ensemble(settings, members), from_text, run)

    def add_dense(self) -> None:
        with seeded(0):
            stages = pretrained_resnet18(defaults.PHOTO_ENCODER, self._run.reporter)
            self.members[DENSE] = DenseNetwork(len(self._terms), stages)
        shares = {name: [1 / len(self.members)] * len(self._terms) for name in self.members}
        self.settings = replace(self.settings, shares=shares)

    def train_token_head(
        self, drawn: list[Scene], guessed: list[Scene], steps: int, views: int = len(WINDOWS)
    ) -> None:
        head = dict(self.members).get(TOKEN_HEAD)
        if self._store and isinstance(head, TokenHead) and (drawn or guessed):
            views = int(np.clip(MOST_VIEWS // max(len(self.drawn), 1), 1, views))
            train_token_head(head, drawn, guessed, views, steps, self._store, self._run.reporter)

    def train_dense(self, drawn: list[Scene], guessed: list[Scene], steps: int) -> None:
        if isinstance(network := dict(self.members).get(DENSE), DenseNetwork):
            side = self.settings.tiling.side
            crops, resume = Crops(drawn, guessed, side), scenes_digest(side, drawn, guessed)
            train_dense(network, crops.draw, steps, self._run.reporter, resume=resume)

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

    def judge(self, scenes: list[Scene]) -> list[Outcomes]:
        found = self._detect(scenes)
        return outcomes_of(found, scenes, len(self._terms))

    def fit_sizes(self) -> None:
        scenes = self.drawn[:: 1 + len(self.drawn) // MOST_SIZED]
        found = self._detect(scenes)
        self.settings = replace(self.settings, stretch=choose_stretch(found, scenes))

    def guess(self, second_opinion_on: Ints | None = None) -> list[Scene]:
        """The unfinished scenes, with the ensemble's sure boxes."""
        found = self._decided(self._fused(self.unfinished))
        if second_opinion_on is not None and len(second_opinion_on) > 1:
            names = [term.noun for term in self._terms]
            found = relabel(self.unfinished, found, names, second_opinion_on, self.tags, self._run)
        return pseudo_label(self.unfinished, found, self.tags, self._usual_count)

    def finish(self, on_held: list[Labelled], held: list[Scene]) -> Tuned:
        """`on_held` is what `validate` gave, before `held` were trained on."""
        fused, by_photo = self._fused(self.unfinished), dict[int, list[Labelled]]()
        held_out = self._set_threshold(on_held, held, fused) if held else None
        for scene, found in zip(self.unfinished, self._decided(fused), strict=True):
            by_photo.setdefault(scene.photo, []).append(scene.grid.placed(found, scene.tile))
        found_in = {
            photo: suppress_by_label(Labelled.joined(parts)) for photo, parts in by_photo.items()
        }
        return Tuned(Ensemble(self.settings, self.members).stored(), held_out, found_in)

    def _set_threshold(
        self, on_held: list[Labelled], held: list[Scene], fused: list[Labelled]
    ) -> list[Outcomes]:
        """Moves the scores so that 0.5 suits."""

        def outcomes() -> list[Outcomes]:
            found = [decide(each, self.settings) for each in on_held]
            return outcomes_of(found, held, len(self._terms))

        unboxed = [decide(each, self.settings) for each in fused]
        threshold = choose_threshold(Outcomes.joined(outcomes()).f1(), unboxed, self._usual_count)
        middles = np.add(self.settings.middles, logit(np.array(threshold)) / self.settings.slope)
        self.settings = replace(self.settings, middles=middles.tolist())
        return outcomes()

    def _decided(self, fused: list[Labelled]) -> list[Labelled]:
        """A concept that a photo lacks by its tags is no rival there."""
        return [
            decide(
                replace(each, scores=each.scores * (self.tags[scene.photo, each.labels] != ABSENT)),
                self.settings,
            )
            for scene, each in zip(self.unfinished, fused, strict=True)
        ]

    def _detect(self, scenes: list[Scene]) -> list[Labelled]:
        return [decide(each, self.settings) for each in self._fused(scenes)]

    def _fused(self, scenes: list[Scene]) -> list[Labelled]:
        with threadpool_limits(1, "blas"):
            return [fuse(each, self.settings.shares) for each in self._candidates(scenes)]

    def _candidates(self, scenes: list[Scene]) -> list[dict[str, Candidates]]:
        members, streams = dict(self.members), stream_count(len(scenes))
        tokens = self._store.get(scenes) if self._store and TOKEN_HEAD in members else []
        weights = tensors_of(members.get(DENSE, nn.Module())).values()
        state, cache = digest(*(each.numpy() for each in weights)), Cache("candidates")
        share = core_share(streams)

        def dense(scene: Scene) -> bytes:
            forward, side = partial(run_module, members[DENSE]), self.settings.tiling.side
            found = dense_candidates(forward, scene.image, scene.shape, side)
            return safetensors.save(vars(found.likeliest()))

        def of_scene(k: int) -> dict[str, Candidates]:
            with share():
                found = (
                    {TOKEN_HEAD: token_candidates(members[TOKEN_HEAD], tokens[k])} if tokens else {}
                )
                if DENSE in members:
                    stored = cache.get_or_make(state + scenes[k].key, partial(dense, scenes[k]))
                    found[DENSE] = Candidates(**safetensors.load(stored))
            return found

        results = map_in_order(of_scene, range(len(scenes)), streams)
        return list(self._run.reporter.track(results, "Detecting", len(scenes)))
