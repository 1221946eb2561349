import shutil

import numpy as np
import pytest
from blocks import make_folder, paint
from PIL import Image

import sightlore
from sightlore import SightloreError
from sightlore.common.boxes import iou


@pytest.fixture
def learn(encoder, tmp_path):
    def run(concept="dog", options=(), folder="photos", **contents):
        source = make_folder(tmp_path / folder, **contents)
        return sightlore.learn(concept, source=source, out=tmp_path / "model", **dict(options))

    return run


def assert_finds_dogs_only(model):
    rng = np.random.default_rng(99)
    for style in ("black", "white", "spotted"):
        photo, boxes = paint(rng, [("dog", style), ("cat", style)])
        (found,) = model.detect(photo)
        assert iou(np.array([found.box]), np.array(boxes))[0, 0] > 0.9


def phrase_groups(model):
    return [set(variant.phrases) for variant in model.concepts[0].variants]


def test_learns_variants_and_names_each_box(model):
    assert sorted(map(sorted, phrase_groups(model))) == [
        ["black dog"],
        ["dog"],
        ["spotted dog"],
        ["white dog"],
    ]
    assert not any(variant.components for variant in model.concepts[0].variants)  # one will do
    photo, boxes = paint(np.random.default_rng(5), [("dog", "black"), ("dog", "white")])
    found = {d.variant: d.box for d in model.detect(photo)}
    assert found.keys() == {"black dog", "white dog"}
    assert found["black dog"] == pytest.approx(boxes[0], abs=1)
    assert found["white dog"] == pytest.approx(boxes[1], abs=1)


def test_learns_a_word_that_the_encoder_has_never_met(learn):
    model = learn("zorb", caption=lambda _, kind, style: "a zorb" if kind == "dog" else "a thing")
    assert "photos alone" in model.concepts[0].basis
    assert_finds_dogs_only(model)


def test_distrusts_a_word_that_means_something_else_here(learn):
    model = learn("car", caption=lambda _, kind, style: "car" if kind == "dog" else "other")
    assert "photos alone" in model.concepts[0].basis
    assert_finds_dogs_only(model)


def test_survives_noisy_text_and_records_the_wrong_photos(learn):
    def caption(number, kind, style):
        return "a dog" if (kind == "dog") != (number % 5 == 0) else "a thing"

    model = learn(caption=caption)
    assert_finds_dogs_only(model)
    wrongly_named = {f"IMG_{n:04}.png" for n in range(0, 150, 10) if n // 2 % 4}
    assert {photo.file for photo in model.concepts[0].dropped_photos} == wrongly_named


def test_searches_zero_shot_when_no_text_mentions_the_concept(learn, capsys):
    model = learn(caption=None)
    assert 'No text mentions "dog"' in capsys.readouterr().err
    assert_finds_dogs_only(model)
    assert {"black dog"} in phrase_groups(model)


@pytest.mark.parametrize(
    ("concept", "folder", "options"),
    [("dog", "x", {}), ("zorb", "my zorbs", {}), ("zorb", "x", {"all_photos": True})],
)
def test_learns_from_a_folder_in_which_every_photo_shows_it(learn, concept, folder, options):
    model = learn(concept, options, folder, count=30, caption=None, kinds=("dog",))
    photo, boxes = paint(np.random.default_rng(7), [("dog", "white")])
    (found,) = model.detect(photo)
    assert found.box == pytest.approx(boxes[0], abs=1)


def test_prunes_idle_words_and_merges_synonyms(learn):
    def caption(number, kind, style):
        style = "inky" if style == "black" and number % 4 < 2 else style
        return f"a {'lucky' if number % 5 < 2 else ''} {style} {kind}"

    model = learn(caption=caption, count=240)
    assert {"black dog", "inky dog"} in phrase_groups(model)
    reasons = {dropped.phrase: dropped.reason for dropped in model.concepts[0].dropped}
    assert reasons["lucky dog"].startswith("no look of its own")


def test_ngram_phrases_are_tried(learn, tmp_path):
    ngrams = tmp_path / "ngrams.csv"
    ngrams.write_text("spotted_ADJ dog_NOUN,900\nmad_ADJ dog_NOUN,900\n")
    model = learn(options={"ngrams": ngrams}, caption="a {kind} that we think looks {style}")
    assert {"spotted dog"} in phrase_groups(model)
    assert "mad dog" in [dropped.phrase for dropped in model.concepts[0].dropped]


def test_several_concepts_share_one_encoding_of_each_photo(model, encoder, photos, tmp_path):
    assert encoder.encoded == 150
    both = sightlore.learn(["Cats", "cow", "cat"], source=photos, out=tmp_path / "both")
    assert encoder.encoded == 150
    photo, _ = paint(np.random.default_rng(1), [("cat", "black"), ("cow", "black")])
    assert sorted(d.concept for d in both.detect(photo)) == ["Cats", "cow"]


def test_resumes_to_the_same_model(model, encoder, photos, tmp_path, cache):
    before = (model.path / "model.json").read_bytes()
    shutil.rmtree(cache)
    encoder.encoded, encoder.fail_after = 0, 60
    with pytest.raises(KeyboardInterrupt):
        sightlore.learn("dog", source=photos, out=model.path)
    assert (model.path / "model.json").read_bytes() == before

    encoder.encoded, encoder.fail_after = 0, None
    again = sightlore.learn("dog", source=photos, out=tmp_path / "again")
    assert encoder.encoded < 100
    assert (again.path / "model.json").read_bytes() == before


def test_records_why_each_photo_went(encoder, photos, tmp_path, capsys):
    folder = shutil.copytree(photos, tmp_path / "photos")
    Image.open(folder / "IMG_0001.png").resize((80, 60)).save(folder / "copy.jpg", quality=80)
    Image.open(folder / "IMG_0002.png").resize((30, 20)).save(folder / "tiny.png")
    (folder / "page.jpg").write_text("<html>")
    model = sightlore.learn("dog", source=folder, out=tmp_path / "model")
    assert {photo.file: photo.reason for photo in model.dropped_photos} == {
        "copy.jpg": "near-duplicate of IMG_0001.png",
        "tiny.png": "too small (30x20)",
        "page.jpg": "unreadable: it is not an image",
    }
    assert "Skipped page.jpg" in capsys.readouterr().err


def test_samples_a_folder_beyond_the_limit(learn, encoder):
    model = learn(options={"max_photos": 80})
    assert (encoder.encoded, len(model.dropped_photos)) == (80, 70)
    assert_finds_dogs_only(model)


@pytest.mark.parametrize(
    ("concept", "contents", "message"),
    [
        ("dog", {"count": 0, "caption": None}, "has no photos"),
        ("dog", {"count": 3}, "Too few photos: 3 of 3"),
        ("cow", {"count": 24}, 'Too few photos of "cow"'),
        ("zorb", {}, "neither in the text nor by the word"),
        ("zorb", {"caption": lambda n, *_: "zorb" if n % 7 < 2 else "x"}, "share nothing"),
        ("!!", {}, "is not a concept"),
    ],
)
def test_hopeless_input_names_the_cause(learn, tmp_path, concept, contents, message):
    with pytest.raises(SightloreError, match=message):
        learn(concept, **contents)
    assert not (tmp_path / "model").exists()


def test_atlas_is_offline_and_shows_markup_as_text(encoder, photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    (folder / "<b onclick=x>.jpg").touch()
    page = sightlore.learn("<dog>", source=folder, out=tmp_path / "model").atlas.read_text("utf-8")
    assert "&lt;b onclick=x&gt;.jpg" in page
    assert "<dog>" not in page
    assert "black &lt;dog&gt;" in page
    assert page.count("<rect") == page.count('href="data:image/jpeg') == 4 * 8
    assert "http:" not in page
    assert "https:" not in page


@pytest.mark.parametrize("concept", ["dog", "zorb"])
def test_photos_may_have_any_number_of_regions(learn, encoder, concept):
    encoder.ragged = True
    model = learn(
        concept, caption=lambda _, kind, style: f"a {style} {kind.replace('dog', concept)}"
    )
    assert_finds_dogs_only(model)
    assert {f"black {concept}"} in phrase_groups(model)
