"""Printing what a command made."""

import json
from pathlib import Path

import sightlore
from sightlore.cli.commands import say
from sightlore.concepts.json_views import model_view
from sightlore.concepts.reports.agreement import agreement_lines


def print_path(path: Path, as_json: bool) -> None:
    say(json.dumps({"path": str(path)}) if as_json else str(path))


def print_model(model: "sightlore.Model", as_json: bool) -> None:
    if as_json:
        print(json.dumps(model_view(model) | {"atlas": str(model.atlas)}))
        return
    for concept in model.concepts:
        say(f"{concept.name}: {concept.photos} photos. {concept.basis}")
        if estimate := concept.estimate:
            precision = "unknown" if estimate.precision is None else f"{estimate.precision:.2f}"
            say(
                f"  Estimated on {estimate.boxes} held-out boxes: precision {precision}, "
                f"recall {estimate.recall:.2f}"
            )
        elif concept.boxes and not model.agreement:
            say("  To estimate its precision and recall, box more photos completely.")
        for number, sense in enumerate(concept.senses, 1):
            fate = "learned" if sense.learned else f"choose it with revise --sense {number}"
            say(f"  Sense {number}: {', '.join(sense.words)} ({len(sense.photos)} photos; {fate})")
        for variant in concept.variants + concept.parts:
            others = ", ".join(phrase for phrase in variant.phrases if phrase != variant.name)
            also = f"  (also {others})" if others else ""
            say(f"  {variant.photos:5}  {variant.kind:11}  {variant.name}{also}")
        if concept.dropped:
            say(f"  Phrases dropped: {len(concept.dropped)}")
    for each in model.unlearned:
        say(f"Not learned: {each.name}. {each.reason}")
    if model.dropped_photos:
        say(f"Photos dropped before learning: {len(model.dropped_photos)}")
    say(f"Atlas: {model.atlas}")
    if model.agreement:
        for line in agreement_lines(model.agreement):
            say(line)
