"""MkDocs hooks that write the reference pages from the command's parser and the public names."""

import argparse
import json
import re
from collections.abc import Iterator
from importlib import import_module
from inspect import ismodule

from sightlore.cli import _parser

PUBLIC_MODULES = ("sightlore", "sightlore.fewshot", "sightlore.progress", "sightlore.tangram")
# These classes have other members that only the package itself should call.
PUBLIC_MEMBERS = {
    "Model": "path concepts unlearned dropped_photos atlas fast detect detect_each evaluate "
    "similar nearest group",
    "Detections": "counts to_pandas to_csv to_supervision",
    "Result": "number seconds draw to_pandas to_csv to_supervision",
    "Results": "close to_pandas to_csv",
    "Recogniser": "classes report predict predict_each evaluate view export",
    "ProgressModel": "path facts score score_each fold tidy export",
    "Examples": "images labels",
    "FoldPlan": "to_json save",
    "Tidying": "to_json save",
}


def on_page_markdown(markdown: str, **_: object) -> str:
    for name, sections in (("commands", _commands), ("python", _python)):
        if (marker := f"<!-- generated: {name} -->") in markdown:
            markdown = markdown.replace(marker, "\n\n".join(sections()))
    return markdown


def _commands(parser: argparse.ArgumentParser | None = None) -> Iterator[str]:
    """A section for each command. Those of a group, such as `fewshot`, go one level down."""
    parser = parser or _parser()
    if words := parser.prog.split()[1:]:
        yield f"{'#' * (len(words) + 1)} {' '.join(words)}"
        yield f"{parser.description[0].upper()}{parser.description[1:]}."
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if groups:
        for command in groups[0].choices.values():
            yield from _commands(command)
        return
    formatter = argparse.HelpFormatter(parser.prog, width=76)
    formatter.add_usage(None, parser._actions, [], prefix="")
    yield f"```text\n{formatter.format_help()}```"
    actions = sorted(parser._actions, key=lambda action: bool(action.option_strings))
    rows = [_row(action, formatter) for action in actions if action.dest != "help"]
    yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def _row(action: argparse.Action, formatter: argparse.HelpFormatter) -> str:
    meaning = (action.help or "") % vars(action)
    name = re.sub(r" \[\S+ \.\.\.\]", "...", formatter._format_action_invocation(action))
    if action.choices:
        name = action.option_strings[0] if action.option_strings else action.dest
        choices = ", ".join(f"`{choice}`" for choice in action.choices)
        meaning = f"{meaning}: {choices}" if meaning else choices
    return f"| `{name}` | {meaning} |"


def _python() -> Iterator[str]:
    """Only public names are used, so a module may move without the manual changing."""
    for path in PUBLIC_MODULES:
        module = import_module(path)
        yield f"## {path}"
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if ismodule(getattr(module, name)):
                continue
            options = {"heading": name, "toc_label": name}
            if name in PUBLIC_MEMBERS:
                options["members"] = PUBLIC_MEMBERS[name].split()
                options["inherited_members"] = options["members"]
            yield f"::: {path}.{name}\n    options: {json.dumps(options)}"
