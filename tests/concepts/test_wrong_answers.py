"""What a name, or a folder, must not be taken for."""

import numpy as np
import pytest
from blocks import KINDS, STYLES, make_folder, paint

import sightlore
from sightlore import Example, SightloreError
from sightlore.concepts.crawling import background_searches
from sightlore.concepts.text.words import Term
from sightlore.concepts.training import collection, distinctions


def painted(folder, things, count, seed, name="{}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for k in range(count):
        paint(rng, things(k))[0].save(folder / name.format(k))


def concepts_in(model, *things):
    return sorted(d.concept for d in model.detect(paint(np.random.default_rng(5), things)[0]))


@pytest.mark.parametrize("name", ["robot dog", "dog in space"])
def test_an_absent_kind_is_refused(encoder, tmp_path, name):
    dogs = make_folder(tmp_path / "photos", 40, None, ("dog",))
    with pytest.raises(SightloreError, match='looks like any "dog"'):
        sightlore.learn(name, source=dogs, out=tmp_path / "m")


def test_a_word_that_a_noun_beats_is_refused(encoder, monkeypatch, tmp_path):
    queries = encoder.queries

    def with_wolves(nouns, **options):
        """To this encoder a wolf is a faint dog."""
        found = queries([noun.replace("wolf", "dog") for noun in nouns], **options)
        found.bias[[noun == "wolf" for noun in nouns]] = -1
        return found

    monkeypatch.setattr(encoder, "queries", with_wolves)
    dogs = make_folder(tmp_path / "photos", 40, None, ("dog",))
    with pytest.raises(SightloreError, match='looks more like "dog"') as refusal:
        sightlore.learn("wolf", source=dogs, out=tmp_path / "m")
    assert "--all" not in str(refusal.value)


def test_a_kind_that_is_there_is_found_by_look(encoder, tmp_path):
    dogs = make_folder(tmp_path / "photos", 60, None, ("dog",))
    model = sightlore.learn("black dog", source=dogs, out=tmp_path / "m")
    assert model.concepts[0].photos == 20
    assert [concepts_in(model, ("dog", style)) for style in STYLES] == [["black dog"], [], []]


@pytest.fixture
def breeds(tmp_path):
    painted(tmp_path / "photos/inky dog", lambda _: [("dog", "black")], 15, 0)
    painted(tmp_path / "photos/other", lambda k: [("dog", STYLES[1 + k % 2])], 35, 1)
    return tmp_path / "photos"


def test_a_subfolder_of_one_kind_among_others(encoder, breeds, tmp_path):
    model = sightlore.learn("inky dog", source=breeds, out=tmp_path / "m")
    assert 'a kind of "dog"' in model.concepts[0].basis and not model.concepts[0].parts
    photo, boxes = paint(np.random.default_rng(5), [("dog", "white"), ("dog", "black")])
    assert [d.box for d in model.detect(photo)] == [pytest.approx(boxes[1], abs=1)]
    assert concepts_in(model, ("cat", "black")) == []


def test_a_kind_that_only_the_second_encoder_tells(encoder, breeds, monkeypatch, tmp_path):
    monkeypatch.setattr(distinctions, "GOOD_AUC", 2)
    monkeypatch.setattr(distinctions, "WORTH_ASKING", -1)
    sightlore.learn("inky dog", source=breeds, out=tmp_path / "m")
    model = sightlore.load(tmp_path / "m")
    assert model.detectors[0].opinion
    assert [concepts_in(model, ("dog", style)) for style in STYLES] == [["inky dog"], [], []]
    with pytest.raises(SightloreError, match="second encoder, which an ONNX file lacks"):
        sightlore.export(model.path, "onnx", tmp_path / "m.onnx")
    monkeypatch.setattr("sightlore.concepts.model.open_second_opinion", lambda _: None)
    with pytest.raises(SightloreError, match="needs the second encoder"):
        concepts_in(sightlore.load(model.path), ("dog", "black"))


def test_a_plain_noun_with_captions_never_opens_the_second_encoder(
    encoder, photos, monkeypatch, tmp_path
):
    for user in (collection, sightlore.concepts.model):
        monkeypatch.setattr(user, "open_second_opinion", lambda _: pytest.fail("It was opened"))
    assert concepts_in(
        sightlore.learn("dog", source=photos, out=tmp_path / "m"), ("dog", "white")
    ) == ["dog"]


def test_with_and_without_are_opposites(encoder, tmp_path):
    def dog(rng, carrying):
        photo, [(x0, y0, x1, _)] = paint(rng, [("dog", rng.choice(STYLES))])
        if carrying:
            photo.paste((KINDS.index("cat") * 60, 0, 255), (x0 + 8, y0 + 3, x1 - 8, y0 + 14))
        return photo

    (tmp_path / "photos").mkdir()
    rng, names = np.random.default_rng(0), ["dog without cat", "dog with a cat"]
    for k in range(30):
        dog(rng, k % 2).save(tmp_path / f"photos/{k}.png")
    model = sightlore.learn(names, source=tmp_path / "photos", out=tmp_path / "m")
    for carrying in (0, 1) * 3:
        assert [d.concept for d in model.detect(dog(rng, carrying))] == [names[carrying]]
    with pytest.raises(SightloreError, match='No "helmet" was found on any "dog"'):
        sightlore.learn("dog with helmet", source=tmp_path / "photos", out=tmp_path / "m")


@pytest.mark.parametrize(("shown", "lacking"), [("zorb", "no_zorb"), ("bad", "zorb_free")])
def test_denied_photos_are_negatives(encoder, tmp_path, shown, lacking):
    painted(tmp_path / "photos" / shown, lambda _: [("cow", "black"), ("car", "white")], 20, 0)
    painted(tmp_path / "photos" / lacking, lambda _: [("car", "white")], 20, 1, "zorb_{}.png")
    model = sightlore.learn("zorb", source=tmp_path / "photos", out=tmp_path / "m")
    assert {e.file.split("/")[0] for e in model.concepts[0].variants[0].examples} == {shown}
    assert [concepts_in(model, thing) for thing in (("cow", "black"), ("car", "white"))] == [
        ["zorb"],
        [],
    ]


def test_names_that_nothing_tells_apart_ask_for_a_box_of_each(encoder, tmp_path):
    painted(folder := tmp_path / "photos", lambda _: [("cow", "black"), ("car", "white")], 30, 0)
    options = {"source": folder, "out": tmp_path / "m"}
    with pytest.raises(SightloreError, match="neither in the text") as refusal:
        sightlore.learn(["zorb", "blick"], **options)
    assert "--all" not in str(refusal.value)
    with pytest.raises(SightloreError, match=r'Nothing tells "zorb" from "blick".*Box one of each'):
        sightlore.learn(["zorb", "blick"], all_photos=True, **options)

    boxes = paint(np.random.default_rng(0), [("cow", "black"), ("car", "white")])[1]
    examples = [
        Example(folder / "0.png", *each) for each in zip(boxes, ["zorb", "blick"], strict=True)
    ]
    model = sightlore.learn(["zorb", "blick"], examples=examples, **options)
    assert [concepts_in(model, thing) for thing in (("cow", "black"), ("car", "white"))] == [
        ["zorb"],
        ["blick"],
    ]


def test_background_searches_leave_out_the_concepts_kin(encoder):
    searches = background_searches([Term.parse("pony"), Term.parse("sports car")], encoder)
    assert {"horse", "animal", "car"}.isdisjoint(searches) and {"cat", "street"} <= set(searches)
