"""A fitted score, and what can be done with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import torch as safetensors
from torch import nn, zeros

from sightlore.common import defaults
from sightlore.common.arguments import require_between, require_one_of
from sightlore.common.arrays import Bools, Floats
from sightlore.common.errors import SightloreError, UnreadableImage
from sightlore.common.files import PathLike, require_absent, write_whole
from sightlore.common.model_folder import ModelFormat, read_part
from sightlore.common.reporting import Reporter
from sightlore.media.collection import each_readable
from sightlore.media.plots import line_chart
from sightlore.media.video import is_video, read_frames
from sightlore.nn.devices import infer
from sightlore.nn.export import export_onnx
from sightlore.nn.tensors import tensors_of
from sightlore.shapes.folding.cutout import cut_out
from sightlore.shapes.folding.garment import Garment, is_one_cloth
from sightlore.shapes.folding.plan import FoldPlan
from sightlore.shapes.folding.planning import plan_ahead, plan_greedily
from sightlore.shapes.folding.simulator import SIDE
from sightlore.shapes.ink import (
    ImageLike,
    each_image,
    name_of,
    open_colours,
    picture_of,
    whole_frame,
)
from sightlore.shapes.networks.registry import build
from sightlore.shapes.networks.weights import SHIPPED
from sightlore.shapes.progress import photo_encoder
from sightlore.shapes.progress.curves import done_at, smoothed
from sightlore.shapes.progress.demonstrations import frame_colours
from sightlore.shapes.progress.familiarity import FARTHEST, MARGINS, are_usual, strangeness, traits
from sightlore.shapes.progress.frames import (
    PLAIN_SHARE,
    is_silhouette,
    photo_features,
    silhouette,
    silhouette_batch,
    two_tone_share,
)
from sightlore.shapes.progress.scorers import SILHOUETTE_SIDE, Ensemble, Scorer
from sightlore.shapes.rooms import tidying
from sightlore.shapes.rooms.rendering import floor_plan
from sightlore.shapes.rooms.room import Room, parse_room, read_room

FORMAT = ModelFormat("sightlore-progress", 2, "sightlore progress fit")


@dataclass(frozen=True)
class ProgressMetadata:
    """What `fit` found out, beside the scorers' weights."""

    method: str
    photo_encoder: str | None  # None for silhouettes
    oriented: bool
    finished: float  # between the scores of the demonstrations' last two frames
    fold_policy: list[float] | None  # its weights, where the demonstrations were folds
    left_out: dict[str, float]  # each demonstration's Kendall tau, by a scorer that never saw it
    usual: list[list[float]] | None = None  # for silhouettes, the range of their `traits`

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "ProgressMetadata":
        fields = dict(stored)
        return cls(fold_policy=fields.pop("habit"), **fields)

    def to_json(self) -> dict[str, Any]:
        return {"habit" if k == "fold_policy" else k: v for k, v in asdict(self).items()}


@dataclass(frozen=True)
class FrameScore:
    """How finished one frame is."""

    file: str | None
    score: float
    seconds: float | None = None
    """In a video, as are `smoothed` and `done_at`."""
    familiar: bool = True
    """False if the frame is unlike the demonstrations, so that its score means nothing."""
    smoothed: float | None = None
    done_at: float | None = None
    """The second at which the video's task is done; None if it never is."""

    def to_json(self) -> dict[str, Any]:
        absent = ("seconds", "smoothed", "done_at") if self.seconds is None else ()
        return {key: value for key, value in asdict(self).items() if key not in absent}


class ProgressModel:
    """It scores how finished a frame is. `fit` and `load` give one."""

    def __init__(
        self,
        path: Path,
        ensemble: Ensemble,
        facts: ProgressMetadata,
        encoder: str | None,
        reporter: Reporter,
    ) -> None:
        self.path, self.facts = path, facts
        self._ensemble, self._encoder_name, self._reporter = ensemble, encoder, reporter

    def score(self, image: ImageLike) -> float:
        """From 0 to 1. It depends on this image alone."""
        return self._score(image, name_of(image))[0]

    def score_each(
        self, images: ImageLike | Sequence[ImageLike], *, fps: float = defaults.FRAMES_A_SECOND
    ) -> Iterator[FrameScore]:
        """Files, folders and videos, in order. Of several, unreadable ones are skipped."""
        require_between("fps", fps, 0, 1000)
        inputs = each_image(images, self._reporter, videos=True)
        yield from each_readable(inputs, lambda image: self._scores(image, fps), self._reporter)

    def _scores(self, image: ImageLike, fps: float) -> list[FrameScore]:
        file = str(image) if isinstance(image, Path) else None
        if not (isinstance(image, Path) and is_video(image)):
            score, familiar = self._score(image, name_of(image))
            return [FrameScore(file, score, None, familiar)]
        frames = []
        for frame in read_frames(image, fps, self._reporter):
            try:
                score, familiar = self._score(frame.image, str(image))
                frames.append(FrameScore(file, score, frame.seconds, familiar))
            except UnreadableImage:
                self._reporter.note(f"Skipped a blank frame of {image}, at {frame.seconds:.2f} s.")
        if not frames:
            raise UnreadableImage(image, "it is blank")
        seconds, scores, trusted = map(
            np.array, zip(*((f.seconds, f.score, f.familiar) for f in frames), strict=True)
        )
        curve = smoothed(seconds, scores, trusted)
        moment = done_at(seconds, curve, trusted, self.facts.finished)
        return [
            replace(f, smoothed=s, done_at=moment)
            for f, s in zip(frames, curve.tolist(), strict=True)
        ]

    def fold(self, garment: ImageLike, *, policy: str = defaults.FOLD_POLICIES[0]) -> FoldPlan:
        """`garment` is a silhouette, or a photo of one laid out flat or hung up."""
        require_one_of("policy", policy, defaults.FOLD_POLICIES)
        self._require_silhouettes("fold")
        found = self._garment(garment)
        states = [found.cloth]
        if policy == "greedy":
            folds = plan_greedily(states[0], self.score_silhouettes, self.facts.finished)
        else:
            stored = self.facts.fold_policy
            learned = None if stored is None else np.array(stored)
            folds = plan_ahead(states[0], self.score_silhouettes, self.facts.finished, learned)
        for fold in folds:
            states.append(fold.apply(states[-1]))
        return FoldPlan(folds, stacked := np.stack(states), self.score_silhouettes(stacked), found)

    def tidy(self, room: PathLike | Mapping[str, Any]) -> tidying.Tidying:
        """`room` is a JSON file, or what one holds."""
        self._require_silhouettes("tidy")
        if isinstance(room, Mapping):
            return tidying.tidy(parse_room(dict(room), "The room"), self.score_rooms, "the room")
        return tidying.tidy(read_room(Path(room)), self.score_rooms, str(room))

    def score_rooms(self, rooms: Sequence[Room]) -> Floats:
        return self.score_silhouettes(
            np.stack([whole_frame(floor_plan(r) / 255, SIDE) for r in rooms])
        )

    def export(self, out: PathLike) -> Path:
        """As ONNX. docs/progress.md describes its input."""
        if self._encoder_name is None:
            module: nn.Module = self._ensemble
            example = zeros(1, 1, SILHOUETTE_SIDE, SILHOUETTE_SIDE)
        else:
            module = nn.Sequential(self._encoder, self._ensemble)
            example = zeros(1, 3, photo_encoder.SIDE, photo_encoder.SIDE)
        return export_onnx(module, example, "scores", {"finished": self.facts.finished}, out)

    @cached_property
    def _encoder(self) -> photo_encoder.PhotoEncoder:
        return photo_encoder.PhotoEncoder(str(self._encoder_name), self._reporter)

    def _score(self, image: ImageLike, name: str) -> tuple[float, bool]:
        """The score, and whether the frame is like the demonstrations."""
        colours = frame_colours(image, name)
        if self._encoder_name is not None:
            inputs = photo_features(self._encoder, [colours])
            score = float(infer(self._ensemble, inputs)[0])
            return score, strangeness(self._ensemble, inputs) < FARTHEST
        ink, usual = silhouette(colours, name), self.facts.usual
        familiar = (
            are_usual(traits(colours, ink), usual)
            if usual
            else two_tone_share(colours) > PLAIN_SHARE - float(MARGINS[0])
        )
        return float(self.score_silhouettes(ink[None])[0]), familiar

    def _garment(self, image: ImageLike) -> Garment:
        name, picture = name_of(image), picture_of(image)
        colours, size = frame_colours(image, name), (picture.width, picture.height)
        if not is_silhouette(colours):
            photo = open_colours(image)
            return Garment.in_photo(photo, cut_out(photo, name, self._reporter), size)
        cloth = silhouette(colours, name) > 0.5
        if not is_one_cloth(cloth):
            raise UnreadableImage(name, "it shows no filled silhouette of one garment")
        return Garment.of_silhouette(cloth, size)

    def score_silhouettes(self, silhouettes: Floats | Bools) -> Floats:
        """(n, 84, 84), with 1 where there is something."""
        return infer(self._ensemble, silhouette_batch(silhouettes)).numpy()

    def _require_silhouettes(self, verb: str) -> None:
        if self._encoder_name is not None:
            raise SightloreError(
                f"{self.path} learned from photos. To {verb}, fit it on silhouettes."
            )


def plot(scores: Sequence[FrameScore], out: PathLike) -> None:
    """A PNG of the scores in order."""
    require_absent(Path(out))
    lines = {"score": [each.score if each.familiar else np.nan for each in scores]}
    if any(each.smoothed is not None for each in scores):
        lines["smoothed"] = [np.nan if s.smoothed is None else s.smoothed for s in scores]
    if not all(each.familiar for each in scores):
        lines["unfamiliar"] = [np.nan if each.familiar else each.score for each in scores]
    chart = line_chart({name: np.array(line) for name, line in lines.items()}, "frame", "score")
    write_whole({Path(out): chart})


def save(ensemble: Ensemble, facts: ProgressMetadata, folder: Path) -> None:
    stored = {"scorers": len(ensemble.scorers), "facts": facts.to_json()}
    FORMAT.save(folder, stored, {"weights.safetensors": safetensors.save(tensors_of(ensemble))})


def load(
    path: PathLike | None = None,
    *,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> ProgressModel:
    """With no `path`, the shipped model of folding. `encoder` is a photo model's, if it moved."""
    folder = SHIPPED / "folding" if path is None else Path(path)

    def parse(manifest: dict[str, Any]) -> tuple[Ensemble, ProgressMetadata]:
        facts, count = ProgressMetadata.from_json(manifest["facts"]), min(manifest["scorers"], 10)
        networks = [None if facts.photo_encoder else build("conv4") for _ in range(count)]
        ensemble = Ensemble([Scorer(network, oriented=facts.oriented) for network in networks])
        ensemble.load_state_dict(safetensors.load(read_part(folder, manifest["weights"])))
        return ensemble, facts

    ensemble, facts = FORMAT.read(folder, parse)
    name = facts.photo_encoder and str(encoder or facts.photo_encoder)
    return ProgressModel(folder, ensemble.eval(), facts, name, reporter or Reporter())
