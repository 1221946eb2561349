"""What a job can be: checking a request's fields, and turning them into a library call."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sightlore.common import defaults
from sightlore.common.errors import SightloreError
from sightlore.common.reporting import Reporter
from sightlore.concepts.export.run import export
from sightlore.concepts.json_views import Json
from sightlore.concepts.learn import learn
from sightlore.concepts.records import Example
from sightlore.concepts.revise import revise
from sightlore.web.workspace import Workspace

# A list holds the one form that its items have.
_CORRECTIONS: Json = {
    "examples": [dict],
    "rejected": [dict],
    "quick": bool,
    "exclude": [str],
    "sense": int,
}
FIELDS: dict[str, Json] = {
    "learn": _CORRECTIONS
    | {"concepts": [str], "source": str, "licenses": [str], "max_photos": int, "fast": bool},
    "revise": _CORRECTIONS
    | {"model": str, "exclude_photos": [str], "restore": [str], "add": [str]},
    "export": {"model": str, "format": str, "variants": str, "licenses": [str]},
}
REQUIRED = {"learn": {"concepts"}, "revise": {"model"}, "export": {"model", "format"}}
_EXAMPLE_FIELDS: Json = {"upload": str, "box": [int | float], "concept": str}

Work = Callable[[Path, Reporter], object]  # given the file that a download should go to


def check_form(order: object) -> Json:
    if not isinstance(order, dict) or order.get("kind") not in list(FIELDS):
        raise SightloreError(f"Send a JSON object whose kind is {', '.join(FIELDS)}.")
    _check_fields(order, FIELDS[order["kind"]] | {"kind": str}, REQUIRED[order["kind"]])
    for example in order.get("examples", []) + order.get("rejected", []):
        _check_fields(example, _EXAMPLE_FIELDS, {"upload"})
        if len(example.get("box", range(4))) != 4:
            raise SightloreError("A box is [x0, y0, x1, y1].")
    return order


def prepare(order: Json, model: str, workspace: Workspace) -> Work:
    """Raises for anything that the app may not read."""
    options = {name: value for name, value in order.items() if name not in ("kind", "model")}
    for name in options.keys() & {"examples", "rejected"}:
        options[name] = [_example(given, workspace) for given in options[name]]
    if order["kind"] == "learn":
        if "source" in options:
            options["source"] = workspace.source(options["source"])
        options |= {"out": workspace.models / model, "encoder": workspace.encoder}
        return lambda _, reporter: learn(**options, reporter=reporter)

    path = workspace.model_path(model)
    if order.get("format") != "onnx":
        workspace.check_readable(workspace.config(model).photos)
    if order["kind"] == "revise":
        options["add"] = list(map(workspace.folder, options.get("add", [])))
        return lambda _, reporter: revise(path, **options, reporter=reporter)
    if order["format"] not in defaults.FORMATS:
        raise SightloreError(f"Choose a format from {', '.join(defaults.FORMATS)}.")
    return lambda download, reporter: _export(path, options, download, reporter)


def _export(model: Path, options: Json, download: Path, reporter: Reporter) -> None:
    download.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=download.parent) as scratch:
        made = export(model, out=Path(scratch, "export"), reporter=reporter, **options)
        Path(shutil.make_archive(str(made), "zip", made) if made.is_dir() else made).replace(
            download
        )


def _example(given: Json, workspace: Workspace) -> Example:
    box = tuple(given["box"]) if "box" in given else None
    return Example(workspace.upload(given["upload"]), box, given.get("concept"))


def _check_fields(given: Json, forms: Json, required: set[str]) -> None:
    if lacking := required - given.keys():
        raise SightloreError(f"The request lacks {', '.join(sorted(lacking))}.")
    for name, value in given.items():
        if name not in forms:
            raise SightloreError(f"There is no field {name!r}. The fields are {', '.join(forms)}.")
        if not _has_form(value, forms[name]):
            raise SightloreError(f"The field {name} has the wrong type. See the API's manual.")


def _has_form(value: object, form: Any) -> bool:
    if isinstance(form, list):
        return isinstance(value, list) and all(isinstance(item, form[0]) for item in value)
    return isinstance(value, form)
