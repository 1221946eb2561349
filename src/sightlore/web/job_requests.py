"""Turning an order into work."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sightlore.common import defaults
from sightlore.common.arguments import require_one_of
from sightlore.common.reporting import Reporter
from sightlore.concepts import storage
from sightlore.concepts.distilling.run import distill
from sightlore.concepts.export.run import Layout, export, write_dataset
from sightlore.concepts.json_views import Json
from sightlore.concepts.learn import learn
from sightlore.web.orders import options_of
from sightlore.web.review.improver import Improver
from sightlore.web.review.predicting import fetch_missing, predict, stale_entries
from sightlore.web.review.relearning import relearn
from sightlore.web.review.state import Review
from sightlore.web.review.store import Store

Work = Callable[[Path, Reporter], object]  # given the file that a download should go to


def prepare(order: Json, model: str, improver: Improver) -> Work:
    """Raises for anything that the app may not read."""
    workspace = improver.workspace
    options = options_of(order, workspace)
    if order["kind"] == "learn":
        options |= {"out": workspace.models / model, "encoder": workspace.encoder}
        return lambda _, reporter: learn(**options, reporter=reporter)

    if order["kind"] == "distill":
        teacher = options.pop("teacher")
        storage.read(source := workspace.model_path(teacher)).require_full(source)
        options |= {"out": workspace.models / model, "photos": workspace.located(teacher)[1]}
        return lambda _, reporter: distill(source, **options, reporter=reporter)

    path = workspace.model_path(model)
    if order.get("format") != "onnx":
        workspace.located(model)
    if order["kind"] == "revise":
        return lambda _, reporter: relearn(improver.review(model), reporter, **options)
    keep = options.pop("keep", None)
    require_one_of("choice of photos", keep or "all", defaults.KEEP_MODES)
    layout = Layout(**options)

    def write(target: Path, reporter: Reporter) -> None:
        if layout.format != "onnx":
            return _export_as_shown(improver.review(model), layout, keep, target, reporter)
        chosen = Store(workspace.reviews / model).read("facts").get("thresholds", {})
        learned = {concept.name for concept in workspace.model(model).concepts}
        thresholds = {name: least for name, least in chosen.items() if name in learned}
        export(path, "onnx", target, min_score=thresholds, reporter=reporter)

    return partial(_as_download, write)


def _export_as_shown(
    review: Review, layout: Layout, keep: str | None, target: Path, reporter: Reporter
) -> None:
    fetch_missing(review, reporter)
    for entry in reporter.track(
        list(review.entries.values()), "Checking photos", len(review.entries)
    ):
        with review.lock:
            review.inspect([entry])
    predict(review, stale_entries(review), reporter)
    with review.lock:
        policy, basis = review.policy, review.basis
        policy = replace(policy, only_sure=keep == "sure") if keep else policy
        labelled = [entry.labelled(policy) for entry in review.entries.values()]
    assert basis.model
    write_dataset(labelled, basis.model, basis.config, layout, target, reporter)


def _as_download(write: Work, download: Path, reporter: Reporter) -> None:
    download.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=download.parent) as scratch:
        write(made := Path(scratch, "export"), reporter)
        packed = Path(shutil.make_archive(str(made), "zip", made)) if made.is_dir() else made
        packed.replace(download)
