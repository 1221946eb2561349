"""What a recogniser is made of, and its folder on disk."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import torch as safetensors

from sightlore.common.arrays import Floats
from sightlore.common.model_folder import ModelFormat, read_part
from sightlore.common.reporting import Reporter
from sightlore.nn.dense import DenseNetwork
from sightlore.nn.tensors import strip_prefix, tensors_of
from sightlore.shapes.fewshot.appearance import Survey
from sightlore.shapes.fewshot.calibration import Calibration
from sightlore.shapes.fewshot.cutouts import Cutout
from sightlore.shapes.fewshot.embedding import Embedder
from sightlore.shapes.fewshot.encoders import Encoders
from sightlore.shapes.fewshot.picture_embedding import PictureEmbedder
from sightlore.shapes.fewshot.views import View
from sightlore.shapes.networks.registry import NETWORKS

FORMAT = ModelFormat("sightlore-fewshot", 2, "sightlore fewshot fit")


@dataclass(frozen=True)
class StoredModel:
    encoders: Encoders
    prior: Calibration
    labels: list[str]
    """One an example."""
    vectors: Floats
    """(examples, width)."""
    trained_on: list[int]
    """Examples that the network has seen, which so say nothing of new images."""
    survey: Survey | None
    """None for a model of format 1."""
    cutouts: tuple[Cutout, ...] = field(default=(), repr=False)
    detector: DenseNetwork | None = field(default=None, repr=False)
    """For pages, once it has been trained."""
    path: Path | None = None
    reporter: Reporter = field(default_factory=Reporter, repr=False)


def write_model(model: StoredModel, folder: Path) -> None:
    strokes, pictures = model.encoders.strokes, model.encoders.pictures
    fields: dict[str, Any] = {
        "network": strokes and strokes.network.name,
        "poses": strokes and strokes.poses,
        "straightens": strokes and strokes.straightens,
        "siglip": pictures and pictures.to_json(),
        "view": asdict(model.encoders.view),
        "prior": model.prior.to_json(),
        "survey": model.survey and asdict(model.survey),
        "labels": model.labels,
        "cutouts": [each.label for each in model.cutouts],
        "trained_on": model.trained_on,
    }
    tensors = tensors_of(strokes.network, "network.") if strokes else {}
    tensors["vectors"] = torch.from_numpy(model.vectors)
    tensors |= {
        f"cutout.{k}": torch.tensor(np.frombuffer(each.png, np.uint8))
        for k, each in enumerate(model.cutouts)
    }
    tensors |= tensors_of(model.detector, "detector.") if model.detector else {}
    FORMAT.save(folder, fields, {"weights.safetensors": safetensors.save(tensors)})


def read_model(folder: Path, reporter: Reporter) -> StoredModel:
    def parse(manifest: dict[str, Any]) -> StoredModel:
        if manifest["version"] == 1:
            manifest = _from_version_1(manifest)
        tensors = safetensors.load(read_part(folder, manifest["weights"]))
        view, strokes = View(**manifest["view"]), None
        if manifest["network"]:
            network = NETWORKS[manifest["network"]](view.side)
            network.load_state_dict(strip_prefix("network.", tensors))
            strokes = Embedder(network, manifest["poses"], manifest["straightens"]).eval()
        siglip, survey = manifest["siglip"], manifest["survey"]
        encoders = Encoders(strokes, view, siglip and PictureEmbedder(**siglip, reporter=reporter))
        vectors, labels = tensors["vectors"].numpy(), manifest["labels"]
        if vectors.shape != (len(labels), encoders.width):
            raise ValueError("its labels do not match its examples")
        prior, trained_on = Calibration.from_json(manifest["prior"]), manifest["trained_on"]
        cutouts = tuple(
            Cutout(label, tensors[f"cutout.{k}"].numpy().tobytes())
            for k, label in enumerate(manifest["cutouts"])
        )
        detector = None
        if trained := strip_prefix("detector.", tensors):
            (detector := DenseNetwork(len(set(labels)))).load_state_dict(trained)
        survey = survey and Survey(**survey)
        return StoredModel(
            encoders,
            prior,
            labels,
            vectors,
            trained_on,
            survey,
            cutouts,
            detector,
            folder,
            reporter,
        )

    return FORMAT.read(folder, parse)


def _from_version_1(manifest: dict[str, Any]) -> dict[str, Any]:
    added: dict[str, Any] = {"straightens": False, "siglip": None, "survey": None, "cutouts": []}
    return manifest | added | {"view": manifest["view"] | {"recipe": 1}}
