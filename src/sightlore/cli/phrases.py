"""The commands about a concept's phrases."""

import json
from argparse import Namespace

import sightlore
from sightlore.cli.commands import Commands, add_list, add_number, command, say
from sightlore.common import defaults


def add_commands(commands: Commands) -> None:
    parser = command(commands, similar, "compare phrases by how their photos look")
    parser.add_argument("model", metavar="MODEL", help="a folder that learn made")
    summary = "one for its nearest, two for their score, or more to group them"
    parser.add_argument("phrases", nargs="+", metavar="PHRASE", help=summary)
    add_number(parser, "--count", defaults.NEAREST_PHRASES, "how many nearest phrases to list")

    parser = command(commands, timeline, "find when each of a concept's phrases was most used")
    parser.add_argument("concept", metavar="CONCEPT", help="such as car")
    add_list(parser, "--ngrams", "FILE", "Google Books Ngram files (default: the fetched table)")
    parser.add_argument("--model", help="also list the periods that this model learned")
    parser.add_argument("--plot", metavar="PNG", help="also draw the phrases over time")
    add_number(parser, "--phrases", defaults.TIMELINE_PHRASES, "how many of the commonest to list")


def similar(options: Namespace) -> None:
    model, phrases = sightlore.load(options.model), options.phrases
    view: dict[str, object]
    if len(phrases) == 1:
        nearest = model.nearest(phrases[0], options.count)
        view, lines = (
            {"nearest": list(map(vars, nearest))},
            [f"{n.score:.2f}  {n.phrase}" for n in nearest],
        )
    elif len(phrases) == 2:
        score = model.similar(*phrases)
        view, lines = {"score": score}, [f"{score:.2f}"]
    else:
        groups = model.group(phrases)
        view, lines = {"groups": groups}, [" = ".join(group) for group in groups]
    for line in [json.dumps(view)] if options.json else lines:
        say(line)


def timeline(options: Namespace) -> None:
    found = sightlore.timeline(
        options.concept, ngrams=options.ngrams, model=options.model, phrases=options.phrases
    )
    if options.plot:
        found.plot(options.plot)
    for each in found.phrases:
        peaks = ", ".join(f"{first}-{last}" for first, last in each.peaks) or "steady"
        view = {"phrase": each.phrase, "count": each.count, "peaks": each.peaks}
        say(json.dumps(view) if options.json else f"{peaks:10}  {each.count:9,}  {each.phrase}")
    for period, photos in found.periods:
        say(
            json.dumps({"period": period, "photos": photos})
            if options.json
            else f"{period}: {photos} photos"
        )
