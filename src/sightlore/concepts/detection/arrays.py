"""A detector as named arrays, which is how a model stores it."""

import numpy as np

from sightlore.common.arrays import Floats
from sightlore.concepts.detection.actions import ActionHead
from sightlore.concepts.detection.detector import Detector, Qualifier, VariantHead
from sightlore.concepts.detection.distinctions import DistinctionHead
from sightlore.concepts.detection.parts import PartHead
from sightlore.concepts.features.linear import Linear

_ARRAYS = "namers base_rates judges props part_finders part_counts vetoes".split()


def to_arrays(detector: Detector) -> dict[str, Floats]:
    """Those of a head that the concept lacks are empty."""
    arrays = {
        "finders": detector.classifiers.to_array(),
        "usual_size": np.array([detector.usual_size]),
    }
    if variants := detector.variants:
        arrays |= {"namers": variants.classifiers.to_array(), "base_rates": variants.base_rates}
    if isinstance(kind := detector.qualifier, DistinctionHead):
        arrays |= {"distinction": kind.classifier.to_array(), "thing": kind.thing.to_array()}
        arrays |= {"opinion": kind.opinion.to_array()} if kind.opinion else {}
    elif action := kind:
        arrays |= {"judges": action.classifiers.to_array(), "props": action.props.to_array()}
        arrays |= {"key_prop": action.key_prop.to_array()} if action.key_prop else {}
    if parts := detector.parts:
        arrays |= {"part_finders": parts.classifiers.to_array(), "part_counts": parts.counts}
    if detector.vetoes:
        arrays["vetoes"] = detector.vetoes.to_array()
    if detector.excludes:
        arrays["excludes"] = np.array(detector.excludes)
    if detector.look_alikes:
        arrays["look_alikes"] = detector.look_alikes.to_array()
    return dict.fromkeys(_ARRAYS, np.empty(0)) | arrays


def from_arrays(all_arrays: dict[str, Floats], prefix: str) -> Detector:
    arrays = {
        k.removeprefix(prefix): v for k, v in all_arrays.items() if k.startswith(prefix) and v.size
    }

    def linear(name: str) -> Linear:
        return Linear.from_array(arrays[name])

    def optional(name: str) -> Linear | None:
        return linear(name) if name in arrays else None

    qualifier: Qualifier | None = None
    if "judges" in arrays:
        qualifier = ActionHead(linear("props"), linear("judges"), optional("key_prop"))
    elif "distinction" in arrays:
        qualifier = DistinctionHead(linear("thing"), linear("distinction"), optional("opinion"))
    return Detector(
        classifiers=linear("finders"),
        usual_size=arrays["usual_size"].item(),
        variants=VariantHead(linear("namers"), arrays["base_rates"])
        if "namers" in arrays
        else None,
        qualifier=qualifier,
        parts=PartHead(linear("part_finders"), arrays["part_counts"])
        if "part_finders" in arrays
        else None,
        vetoes=optional("vetoes"),
        look_alikes=optional("look_alikes"),
        excludes=tuple(map(int, arrays.get("excludes", ()))),
    )
