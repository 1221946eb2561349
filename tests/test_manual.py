"""The manual builds, its commands parse, and its tutorial gives the results that it describes."""

import csv
import json
import random
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import sightlore
from sightlore.cli import _parser
from sightlore.synthetic.pictures import SIDE, draw_one

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
snippets = runpy.run_path(str(ROOT / "scripts/manual/snippets.py"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    build = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return folder


def test_the_site_loads_nothing_from_other_hosts(site):
    pages = list(site.glob("*.html"))
    assert len(pages) >= len(PAGES) - 1
    for page in pages:
        tags = re.findall(r"<(?:script|link|img|iframe)\b[^>]*>", page.read_text("utf-8"))
        assert [tag for tag in tags if re.search(r'(src|href)="(https?:)?//', tag)] == []


def test_the_references_are_made_from_the_source(site):
    commands = (site / "commands.html").read_text("utf-8")
    for text in ('id="learn"', 'id="fewshot-predict"', "--exclude-photo", "--any-way-up"):
        assert text in commands
    python = (site / "python-reference.html").read_text("utf-8")
    for module in (sightlore, sightlore.fewshot, sightlore.progress, sightlore.tangram):
        for name in module.__all__:
            if name not in ("fewshot", "progress", "tangram"):
                assert f'id="{module.__name__}.{name}"' in python
    assert 'id="sightlore.Model.detect"' in python


def test_the_readme_lists_every_page_and_its_links_lead_somewhere():
    links = set(re.findall(r"\]\(([^)#]+)", PAGES[0].read_text("utf-8")))
    assert [link for link in links if not (ROOT / link).is_file()] == []
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= links


def test_every_command_line_parses():
    lines = [
        line
        for page in PAGES
        for snippet in snippets["read_snippets"](page)
        if snippet.language == "sh"
        for line in re.findall(
            r"(?:^|&& )(?:scripts/)?sightlore ([^&>\n]+)", snippet.code.replace("\\\n", ""), re.M
        )
    ]
    assert len(lines) > 50
    for line in lines:
        try:
            _parser().parse_args(shlex.split(line, comments=True))
        except SystemExit:
            pytest.fail(f"The command does not take: {line}")


def test_the_tutorial(tmp_path):
    outputs = snippets["run_page"](ROOT / "docs/tutorial.md", tmp_path)

    def printed_by(words):
        (output,) = [output for snippet, output in outputs.items() if words in snippet.code]
        return output

    rng = random.Random(0)
    drawings = {f"{k:03}.png": draw_one(rng) for k in range(150)}
    assert drawings["044.png"].figure == "fish"

    learned = printed_by("sightlore learn")
    assert re.search(r"bird flying +\(also bird in sky\)", learned)
    assert "black bird" in learned and "famous" not in learned
    assert "044.png" in printed_by("plain.examples")

    before, after = (
        set(re.findall(r"photos/(\S+): nothing found", printed_by(f"--draw {when}")))
        for when in ("before", "after")
    )
    # The boat and the bird in 013.png lie so near the boundary that rounding decides them.
    assert "044.png" in before and {"017.png", "044.png"} <= after
    assert "002.png" not in before | after

    with (tmp_path / "dataset/credits.csv").open(encoding="utf-8-sig") as table:
        exported = {row["name"]: row for row in csv.DictReader(table)}
    assert len(exported) > 140 and "044.png" not in exported and "013.png" in exported
    right = []
    for name, row in exported.items():
        labels = tmp_path / "dataset/labels" / row["split"] / Path(row["file"]).with_suffix(".txt")
        if shares := labels.read_text().split()[1:5]:
            x, y, w, h = (SIDE * float(share) for share in shares)
            box = (x - w / 2, y - h / 2, x + w / 2, y + h / 2)
            right.append("bird" in drawings[name].figure and iou(box, drawings[name].xyxy) > 0.5)
    assert sum(right) > max(80, 0.9 * len(right))
    assert (tmp_path / "sheet.jpg").is_file()

    assert all("sightlore" not in s.code for s in outputs if "InferenceSession" in s.code)
    score, variant, box = re.fullmatch(r"(\S+) (.+) (\[.+\])\n", printed_by("Session")).groups()
    assert float(score) > 0.8 and variant == "bird flying"
    assert iou(json.loads(box), drawings["002.png"].xyxy) > 0.7


def iou(a, b):
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / (sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (a, b)) - shared)
