import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from blocks import make_folder, paint

import sightlore
from sightlore import Example, Reporter, SightloreError
from sightlore.cli import main
from sightlore.concepts.annotations import Annotations, DrawnBox


def examples_in(folder, companions):
    folder.mkdir()
    for k, companion in enumerate(companions):
        things = [("cow", "black"), *([(companion, "white")] if companion else [])]
        photo, boxes = paint(np.random.default_rng(40 + k), things)
        photo.save(folder / f"{k}.png")
        yield folder / f"{k}.png", boxes[0]


def assert_finds_the_cow(model):
    photo, boxes = paint(np.random.default_rng(8), [("cow", "black"), ("cat", "white")])
    (found,) = model.detect(photo)
    assert found.box == pytest.approx(boxes[0], abs=1)


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_boxes_name_a_private_object_and_no_service_hears(encoder, stand_in, tmp_path, count):
    server = stand_in()
    boxed = [
        f"{path}@{','.join(map(str, box))}"
        for path, box in examples_in(tmp_path / "e", ["cat"] * count)
    ]
    assert main(["learn", "Daisy", "--example", *boxed, "--out", str(tmp_path / "m")]) == 0
    assert_finds_the_cow(sightlore.load(tmp_path / "m"))
    assert server.requests == []


def test_examples_without_boxes_find_more_in_a_folder(encoder, photos, tmp_path):
    list(examples_in(tmp_path / "e", ["cat", "car", None]))
    model = sightlore.learn("Daisy", source=photos, examples=[tmp_path / "e"], out=tmp_path / "m")
    assert_finds_the_cow(model)
    found = {example.file for example in model.concepts[0].variants[0].examples}
    assert {"examples/0.png", "IMG_0012.png"} <= found
    assert "IMG_0002.png" not in found


def test_a_box_outside_its_photo_is_refused(encoder, photos, tmp_path):
    example = Example(photos / "IMG_0001.png", (10, 10, 500, 40))
    with pytest.raises(SightloreError, match="96x72"):
        sightlore.learn("Daisy", examples=[example], out=tmp_path / "m")


def test_corrections_last_until_restored(model, encoder, photos):
    sightlore.revise(model.path, exclude="White dog")
    revised = sightlore.revise(model.path, exclude_photos=photos / "IMG_0003.png")
    assert {v.name for v in revised.concepts[0].variants} == {"dog", "black dog", "spotted dog"}
    reasons = {photo.file: photo.reason for photo in revised.dropped_photos}
    assert reasons["IMG_0003.png"] == "excluded"
    assert reasons["IMG_0001.png"] == 'excluded with "white dog"'
    restored = sightlore.revise(model.path, restore=["white dog", "IMG_0003.png"])
    assert restored.concepts == model.concepts
    assert encoder.encoded == 150


def test_photos_can_be_added_and_moved(encoder, tmp_path):
    first = make_folder(tmp_path / "first", 60)
    before = sightlore.learn("dog", source=first, out=tmp_path / "m").concepts[0].photos
    more = make_folder(tmp_path / "more", 10, kinds=("dog",), seed=5)
    model = sightlore.revise(
        tmp_path / "m", add=more, photos=shutil.move(first, tmp_path / "moved")
    )
    assert (model.concepts[0].photos, model.dropped_photos) == (before + 10, [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"exclude": "green dog"}, "The variants are: dog, "),
        ({"exclude": "dog"}, "the concept itself"),
        ({"exclude_photos": "nothing.png"}, "has no photo"),
        ({"restore": "black dog"}, "is not excluded"),
        ({"sense": 2}, "learned from a search"),
    ],
)
def test_a_bad_correction_changes_nothing(model, change, message):
    with pytest.raises(SightloreError, match=message):
        sightlore.revise(model.path, **change)
    assert sightlore.load(model.path).concepts == model.concepts


def test_a_box_that_agrees_with_the_word_adds_to_what_it_found(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", caption=None)
    before = sightlore.learn("dog", source=folder, out=tmp_path / "m").concepts[0]
    photo, boxes = paint(np.random.default_rng(3), [("dog", "black"), ("cat", "white")])
    photo.save(tmp_path / "new.png")
    example = Example(tmp_path / "new.png", boxes[0])
    after = sightlore.revise(tmp_path / "m", examples=[example]).concepts[0]
    assert (after.basis, after.photos) == (before.basis, before.photos + 1)
    (boxed,) = (each for each in after.variants[0].examples if each.file == "examples/new.png")
    assert boxed.box == pytest.approx(boxes[0], abs=1)


def test_one_odd_box_does_not_undo_the_word(model, tmp_path):
    (example,) = examples_in(tmp_path / "e", ["cat"])
    revised = sightlore.revise(model.path, examples=[Example(*example)])
    photo, boxes = paint(np.random.default_rng(8), [("dog", "black"), ("cat", "white")])
    assert [d.box for d in revised.detect(photo)] == [pytest.approx(boxes[0], abs=1)]
    assert [(d.source, d.box) for d in revised.detect(example[0])] == [("person", example[1])]


def test_boxes_outrank_the_usual_meaning_of_a_private_name(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", caption=None)
    examples = [Example(*each) for each in examples_in(tmp_path / "e", ["dog", "cat", "car"])]
    sightlore.learn("dog", source=folder, examples=examples, out=tmp_path / "m")
    assert_finds_the_cow(sightlore.revise(tmp_path / "m", exclude_photos="IMG_0002.png"))


def test_two_revisions_at_once_both_count(model, photos):
    """The second starts while the first is training, and so has read the model already."""
    second, waiting = [], threading.Event()

    class Second(Reporter):
        def note(self, message):
            if message.startswith("Waiting for another run"):
                waiting.set()

    class First(Reporter):
        def announce(self, concept, step, phrases):
            if not second:
                second.append(
                    pool.submit(
                        sightlore.revise, model.path, exclude="black dog", reporter=Second()
                    )
                )
                assert waiting.wait(60)

    with ThreadPoolExecutor(1) as pool:
        sightlore.revise(model.path, exclude="white dog", reporter=First())
    assert {
        each.phrase for each in second[0].result().concepts[0].dropped if each.reason == "excluded"
    } == {"black dog", "white dog"}


def test_an_excluded_photo_takes_its_copies_with_it(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", 60)
    shutil.copy(folder / "IMG_0001.png", folder / "dog.png")
    before = sightlore.learn("dog", source=folder, out=tmp_path / "m").concepts[0].photos
    for name in ("IMG_0001.png", "dog.png"):
        revised = sightlore.revise(tmp_path / "m", exclude_photos=name, out=tmp_path / name)
        assert revised.concepts[0].photos == before - 1


def test_a_variant_found_by_look_goes_with_its_photos_and_comes_back_whole(encoder, tmp_path):
    folder = make_folder(tmp_path / "photos", caption="A {kind}.")
    (before,) = sightlore.learn("dog", source=folder, out=tmp_path / "m").concepts
    variant = before.variants[1]
    (after,) = sightlore.revise(tmp_path / "m", exclude=variant.name).concepts
    assert after.photos == before.photos - variant.photos
    assert sightlore.revise(tmp_path / "m", restore=variant.name).concepts == [before]


def test_a_variant_of_several_phrases_comes_back_whole(encoder, tmp_path):
    def caption(number, kind, style):
        return f"A {'pale' if style == 'white' and number % 12 < 6 else style} {kind}."

    folder = make_folder(tmp_path / "photos", caption=caption)
    (before,) = sightlore.learn("dog", source=folder, out=tmp_path / "m").concepts
    (variant,) = (each for each in before.variants if len(each.phrases) == 2)
    (after,) = sightlore.revise(tmp_path / "m", exclude=variant.name).concepts
    assert [each.phrase for each in after.dropped if each.reason == "excluded"] == [variant.name]
    assert sightlore.revise(tmp_path / "m", restore=variant.name).concepts == [before]


def test_annotations_replace_what_is_held_of_a_photo(model, photos):
    photo = photos / "IMG_0001.png"
    (found,) = model.detect(photo)
    emptied = sightlore.revise(model.path, annotations={photo: Annotations(complete=True)})
    assert emptied.detect(photo) == []
    drawn = Annotations([DrawnBox("dog", found.box)])
    assert sightlore.revise(model.path, annotations={photo: drawn}).concepts[0].boxes == 1
    assert sightlore.revise(model.path, annotations={photo: Annotations()}).annotations == {}
    with pytest.raises(SightloreError, match="one of the model's concepts: dog"):
        sightlore.revise(model.path, annotations={photo: Annotations([DrawnBox("cat", found.box)])})


def test_variants_keep_their_places_when_a_photo_goes(encoder, photos, tmp_path):
    (before,) = sightlore.learn("dog", source=photos, out=tmp_path / "m", max_variants=2).concepts
    doomed = [example.file for example in before.variants[2].examples[:8]]
    (after,) = sightlore.revise(tmp_path / "m", exclude_photos=doomed).concepts
    assert [v.name for v in after.variants] == [v.name for v in before.variants]
