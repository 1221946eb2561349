"""The built-in figures, laid out as KiloGram is."""

import json

from sightlore.shapes.tangram.readers import own_figures


def kilogram(folder):
    names = {}
    for k, figure in enumerate(own_figures() * 3):
        corners = ([*dict.fromkeys(f"{x},{y}" for x, y in tan / 2)] for tan in figure.layout[::-1])
        shapes = "".join(
            f'<polygon transform="matrix(3 0 0 3 1 1)" points="{" ".join(c)}"/>' for c in corners
        )
        (folder / f"p{k}.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{shapes}</svg>')
        names[f"p{k}"] = [{"whole": "odd"}, *[{"whole": figure.name.title()}] * 2]
    (folder / "full.json").write_text(json.dumps(names))
    return folder
