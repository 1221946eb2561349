"""Checking a request's fields, and turning an order's into a library call's options."""

from typing import Any

from sightlore.common import defaults
from sightlore.common.arguments import require_between
from sightlore.common.errors import SightloreError
from sightlore.concepts.config import TrainingConfig
from sightlore.concepts.json_views import Json
from sightlore.concepts.records import Example
from sightlore.concepts.sources.folder import FolderSource
from sightlore.concepts.text.words import Term
from sightlore.web.pictures import size_of
from sightlore.web.source_preview import read_boxes
from sightlore.web.workspace import QUIET, Workspace, file_in

MAX_NAME, MAX_CONCEPTS = 100, 200
NUMBER = int | float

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
    | {"concepts": [str], "source": str, "boxes": str, "all_photos": bool, "licenses": [str]}
    | {"max_photos": int, "fast": bool},
    "revise": _CORRECTIONS
    | {"model": str, "exclude_photos": [str], "restore": [str], "add": [str]},
    "export": {"model": str, "format": str, "variants": str, "licenses": [str]}
    | {"val_share": NUMBER, "keep": str},
    "distill": {"teacher": str, "minutes": NUMBER},
}
REQUIRED = {
    "learn": {"concepts"},
    "revise": {"model"},
    "export": {"model", "format"},
    "distill": {"teacher"},
}
_EXAMPLE_FIELDS: Json = {"upload": str, "box": [NUMBER], "concept": str}


def check_order(order: object, workspace: Workspace) -> Json:
    """What can be known to fail is refused at once, while the form is still filled in."""
    if not isinstance(order, dict) or order.get("kind") not in list(FIELDS):
        raise SightloreError(f"Send a JSON object whose kind is {', '.join(FIELDS)}.")
    check_fields(order, FIELDS[order["kind"]] | {"kind": str}, REQUIRED[order["kind"]])
    concepts = order.get("concepts", [])
    require_between("the minutes", order.get("minutes", 1), *defaults.DISTILLING_RANGE)
    if any(len(name) > MAX_NAME for name in concepts + order.get("exclude", [])):
        raise SightloreError(f"A name is longer than the limit of {MAX_NAME} characters.")
    if order["kind"] == "learn" and not 0 < len(concepts) <= MAX_CONCEPTS:
        raise SightloreError(f"Name from 1 to {MAX_CONCEPTS} things to learn, such as dog.")
    nouns = {Term.parse(name).noun for name in concepts}
    for example in order.get("examples", []) + order.get("rejected", []):
        check_fields(example, _EXAMPLE_FIELDS, {"upload"})
        if "box" in example:
            check_box(example["box"], *size_of(workspace.upload(example["upload"])))
    if len(nouns) > 1 and any("concept" not in each for each in order.get("examples", [])):
        raise SightloreError("Say which of the concepts each example photo shows.")
    return order


def options_of(order: Json, workspace: Workspace) -> Json:
    """Raises for anything that the app may not read."""
    options = {name: value for name, value in order.items() if name not in ("kind", "model")}
    for name in options.keys() & {"examples", "rejected"}:
        options[name] = [_example(given, workspace) for given in options[name]]
    if "add" in options:
        options["add"] = list(map(workspace.folder, options["add"]))
    if "boxes" in options:
        folder = workspace.folder(options.get("source", "a dataset with no source"))
        options["boxes"] = file_in(folder, options["boxes"])
        read_boxes(options["boxes"], folder, workspace, QUIET)
    if "source" in options:
        options["source"] = workspace.source(options["source"])
    return options


def draft_config(order: Json, workspace: Workspace) -> TrainingConfig:
    """What is known of a model that is yet to be learned from a person's boxes."""
    folder = workspace.folder(order["source"])
    names: dict[str, str] = {}
    for term in map(Term.parse, order["concepts"]):
        names.setdefault(term.noun, term.name)
    photos, unfetched = FolderSource(folder).photos(QUIET)
    return TrainingConfig(
        list(names.values()),
        str(folder),
        photos,
        unfetched,
        ngrams={},
        all_photos=False,
        max_variants=0,
        max_photos=len(photos),
        notice="",
        sense=1,
        private=True,
    )


def check_box(box: list[float], width: int, height: int) -> None:
    if len(box) != 4:
        raise SightloreError("A box is [x0, y0, x1, y1].")
    if not (0 <= box[0] < box[2] <= width + 1 and 0 <= box[1] < box[3] <= height + 1):
        raise SightloreError(f"The box {box} does not fit its photo, which is {width}x{height}.")


def check_fields(given: object, forms: Json, required: set[str]) -> Json:
    if not isinstance(given, dict):
        raise SightloreError(f"Send a JSON object. Its fields are {', '.join(forms)}.")
    if lacking := required - given.keys():
        raise SightloreError(f"The request lacks {', '.join(sorted(lacking))}.")
    for name, value in given.items():
        if name not in forms:
            raise SightloreError(f"There is no field {name!r}. The fields are {', '.join(forms)}.")
        if not _has_form(value, forms[name]):
            raise SightloreError(f"The field {name} has the wrong type. See the API's manual.")
    return given


def _example(given: Json, workspace: Workspace) -> Example:
    box = tuple(given["box"]) if "box" in given else None
    return Example(workspace.upload(given["upload"]), box, given.get("concept"))


def _has_form(value: object, form: Any) -> bool:
    if isinstance(form, list):
        return isinstance(value, list) and all(isinstance(item, form[0]) for item in value)
    return isinstance(value, form)
