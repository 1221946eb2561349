"""From a model to a small one: label, train, calibrate, quantise and compare."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sightlore.common import defaults
from sightlore.common.arguments import require_between
from sightlore.common.errors import SightloreError
from sightlore.common.files import PathLike
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.detection.detector import Detector
from sightlore.concepts.model import Model
from sightlore.concepts.reports.atlas import render_atlas
from sightlore.concepts.sources.recovery import recover

if TYPE_CHECKING:
    from sightlore.concepts.ensemble.settings import StoredEnsemble, StoredStudent

PHOTOS_A_MINUTE = 60  # the teacher takes about a fifth of the time to box so many
FINISHING_SECONDS = 12


def distill(
    model: PathLike,
    out: PathLike,
    *,
    minutes: float = defaults.DISTILLING_MINUTES,
    photos: PathLike | None = None,
    encoder: PathLike | None = None,
    reporter: Reporter | None = None,
) -> Model:
    """Train a small, fast detector on a model's photos, in about so many `minutes`.

    It learns a person's boxes where there are any, and the model's elsewhere. The result needs no
    encoder, and its `agreement` says how well it matches the model. `photos` says where the
    model's folder of photos is, if it has moved. A run that is stopped resumes.
    """
    deadline = time.monotonic() + 60 * minutes - FINISHING_SECONDS
    reporter, folder = reporter or Reporter(), Path(out)
    require_between("the minutes", minutes, *defaults.DISTILLING_RANGE)
    teacher, stored = Model(Path(model), encoder, reporter), storage.read(Path(model))
    stored.require_full(teacher.path)
    storage.FORMAT.check_replaceable(folder)
    if storage.holds_full_model(folder):
        raise SightloreError(
            f"{folder} holds a full model, which a small one cannot stand in for when you revise "
            "it. Choose another place with --out."
        )
    config = storage.read_config(teacher.path)
    config = replace(config, photos=recover(config.photos, config.source, photos, reporter))
    if photos and config.source not in defaults.SERVICES:
        config = replace(config, source=str(Path(photos).absolute()))

    from sightlore.concepts.distilling.lessons import make_lessons
    from sightlore.concepts.distilling.training import train_student

    lessons = make_lessons(teacher, config, round(PHOTOS_A_MINUTE * minutes), reporter)
    names = [concept.name for concept in teacher.concepts]
    ensemble, student = train_student(stored.ensemble, lessons, names, minutes, deadline, reporter)
    _save(stored, config, ensemble, student, folder, reporter)
    return Model(folder, None, reporter)


def _save(
    teacher: storage.StoredModel,
    config: TrainingConfig,
    ensemble: "StoredEnsemble",
    student: "StoredStudent",
    folder: Path,
    reporter: Reporter,
) -> None:
    """Variants and parts are left behind, as they are judged on the encoder's regions."""
    basis = f"Distilled from a full model, on {student.agreement.taught} of its photos."
    concepts = [
        replace(c, basis=basis, variants=c.variants[:1], parts=[], dropped=[], estimate=None)
        for c in teacher.concepts
    ]
    small = replace(
        teacher,
        concepts=concepts,
        detectors=[Detector(each.classifiers[:1], each.usual_size) for each in teacher.detectors],
        ensemble=ensemble,
        student=student,
        second_opinion=None,
    )
    photos = {photo.name: photo for photo in config.photos}
    atlas = render_atlas(concepts, small.dropped_photos, photos, None, config.notice)
    reporter.check()
    storage.save(
        small, {storage.CONFIG: replace(config, ngrams={}).to_bytes()}, atlas, folder, reporter
    )
