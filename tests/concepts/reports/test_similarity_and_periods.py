"""`similar`, periods and `timeline`."""

import json

import numpy as np
import pytest
from blocks import STYLES, make_folder, paint
from PIL import Image

import sightlore
from sightlore import SightloreError
from sightlore.concepts.records import Photo
from sightlore.concepts.training.periods import year_of

YEARS = {"black": 1921, "white": 1984, "spotted": 1957}


@pytest.fixture
def renamed(encoder, tmp_path):
    def caption(number, kind, style):
        return f"A {'zorby' if style == 'black' and number % 12 < 6 else style} {kind}."

    folder = make_folder(tmp_path / "photos", caption=caption)
    return sightlore.learn("dog", source=folder, out=tmp_path / "model")


def test_likeness_rests_on_the_photos(run, renamed):
    def similar(*phrases):
        return json.loads(run("similar", renamed.path, *phrases, "--json")[1])

    assert similar("zorby dog", "Black dogs")["score"] > 0.8
    assert similar("zorby dog", "white dog")["score"] < 0.2
    assert similar("zorby dog")["nearest"][0]["phrase"] == "black dog"
    mentions = "black dog", "white dog", "zorby dog"
    assert similar(*mentions)["groups"] == [["black dog", "zorby dog"], ["white dog"]]
    with pytest.raises(SightloreError, match=r'no phrase "pink dog".*black dog'):
        renamed.similar("pink dog", "black dog")


def dated(folder, where, year_of_photo):
    make_folder(folder, caption=None)
    rows = ["file_name,text,date"]
    for number, file in enumerate(sorted(folder.glob("*.png"))):
        year, kind = year_of_photo(number), "dog" if number % 2 or number % 8 == 0 else "thing"
        text = f"{year // 10}0s {kind}" if where == "text" else kind
        rows.append(f"{file.name},{text},{f'{year}-05-02' * (where == 'column')}")
        if where == "exif":
            exif = Image.Exif()
            exif[0x8769] = {0x9003: f"{year}:05:02 10:00:00"}
            Image.open(file).copy().save(file, exif=exif)
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.parametrize("where", ["column", "exif", "text"])
def test_periods_come_in_order_and_are_estimated(encoder, tmp_path, where):
    folder = dated(tmp_path / "photos", where, lambda number: YEARS[STYLES[number % 3]])
    model = sightlore.learn("dog", source=folder, out=tmp_path / "model")
    periods = [period for period, _ in sightlore.timeline("dog", model=model.path).periods]
    assert periods == ["1920s", "1950s", "1980s"]
    for style, year in YEARS.items():
        (found,) = model.detect(paint(np.random.default_rng(3), [("dog", style)])[0])
        assert found.period == f"{year // 10}0s"


def test_dates_that_say_nothing_of_the_look_give_no_periods(encoder, tmp_path):
    years = np.random.default_rng(0).choice(list(YEARS.values()), 150)
    model = sightlore.learn(
        "dog", source=dated(tmp_path / "in", "column", years.item), out=tmp_path / "m"
    )
    with pytest.raises(SightloreError, match=r"no periods of dog.*Its variants are: dog"):
        sightlore.timeline("dog", model=model.path)


def test_a_searched_period_outranks_the_day_of_the_photo(tmp_path):
    found, other = (Photo(tmp_path, "", (text,), year=2015) for text in ("1920s car", "car"))
    assert [year_of(photo, [1920]) for photo in (found, other)] == [1920, None]


def test_timeline_finds_peaks_though_books_multiply(run, tmp_path):
    def line(ngram, share):
        counts = (f"{y},{int(share(y) * 1.03 ** (y - 1800) * 100)},1" for y in range(1850, 2001))
        return "\t".join([ngram, *counts])

    def around(peak):
        return lambda year: np.exp(-(((year - peak) / 12) ** 2))

    lines = [
        line("motor car", around(1915)),
        line("hybrid car", around(1995)),
        line("old car", lambda _: 9),
    ]
    (file := tmp_path / "ngrams.tsv").write_text("\n".join(lines))
    out = run("timeline", "car", "--ngrams", file, "--json", "--plot", tmp_path / "car.png")[1]
    peaks = {each["phrase"]: each["peaks"] for each in map(json.loads, out.splitlines())}
    assert list(peaks) == ["motor car", "hybrid car", "old car"]
    assert (np.mean(peaks["motor car"]), peaks["old car"]) == (pytest.approx(1915, abs=2), [])
    assert Image.open(tmp_path / "car.png").format == "PNG"

    file.write_text("motor car,900\n")
    assert "only totals, for motor car" in run("timeline", "car", "--ngrams", file)[2]
