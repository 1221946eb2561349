import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightlore import Reporter, SightloreError
from sightlore.concepts.text import captions
from sightlore.concepts.text.captions import mine_phrases
from sightlore.concepts.text.exclusions import Exclusions
from sightlore.concepts.text.ngram_files import read_counts
from sightlore.concepts.text.ngrams import read_phrases
from sightlore.concepts.text.words import Term

DOG = Term.parse("dog")


@pytest.mark.parametrize(
    ("concept", "text", "expected"),
    [
        ("dog", "Two DOGS play", True),
        ("Dogs", "the dog's ball", True),
        ("cat", "cattle", False),
        ("train", "training day", False),
        ("dog", "no dog here", False),
        ("dog", "a yard without a dog", False),
        ("person", "three people", True),
        ("mice", "a mouse", True),
        ("bus", "two buses", True),
        ("zorb", "zorbs", True),
        ("Fire Trucks", "a red fire-truck", True),
        ("fire truck", "fire, truck", False),
        ("dining table", "chair, dining table", True),
        ("person riding a horse", "a person rides the horse", True),
        ("St. Bernard", "a St. Bernard puppy", True),
        ("café", "cafe\u0301", True),
        ("dog", "dog001", True),
    ],
)
def test_mentions(concept, text, expected):
    assert Term.parse(concept).occurs_in(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A black dog is swimming .", {"black dog", "dog swimming"}),
        ("Two dogs run in the snow", {"two dogs", "dog running", "dog in snow"}),
        ("a small black and white dog", {"small dog", "black and white dog"}),
        ("a man and black dog", {"black dog"}),
        ("a man walks dog", set()),
        ("A dog with a ball in its mouth", {"dog with ball"}),
        ("A dog jumps to catch a frisbee", {"dog jumping"}),
        ("horse, dog, person", set()),
    ],
)
def test_phrases_of_a_caption(text, expected):
    assert {phrase.text for phrase in mine_phrases(DOG, {0: [text]})} == expected


def test_inflections_fold_together():
    texts = ["a dog swims", "dogs swimming", "the swimming dog", "dogs swim", "a dog swam"]
    (phrase,) = mine_phrases(DOG, {k: [text] for k, text in enumerate(texts)})
    assert (phrase.text, phrase.photos) == ("dog swimming", set(range(5)))


WORDS = "dog dogs a and the black in its to with running next two , 's 猫 of is".split()


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12))
def test_any_caption_gives_phrases_about_the_concept(words):
    assert all("dog" in phrase.text for phrase in mine_phrases(DOG, {0: [" ".join(words)]}))


def ngram_phrases(file, concept="dog"):
    term = Term.parse(concept)
    return [phrase.text for phrase in read_phrases([file], [term], Reporter())[term]]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("black_ADJ dog_NOUN\t1990\t150\t9\nblack_ADJ dog_NOUN\t1991\t50\t9", ["black dog"]),
        ("black_ADJ dog_NOUN\t1990\t150\t99\nblack_ADJ dog_NOUN\t1991\t49\t99", []),
        ("Black_ADJ dogs_NOUN\t1990,150,9\t1991,50,9", ["black dog"]),
        ("dog_NOUN=>black_ADJ\t1990\t300\t9", ["black dog"]),
        ("barked_VERB=>dog_NOUN\t1990\t300\t9", ["dog barking"]),
        ("dog_NOUN food_NOUN,300\r\nstray_ADJ dogs,400\r\n", ["stray dog", "dog food"]),
        ("the_DET dog_NOUN,900\ndog_NOUN ,,900\ndog_NOUN _VERB_,900\ndog_VERB him,900", []),
        ("black dog,150\nblack_ADJ dog,150\nblack_ADJ dog_NOUN,150", []),
        ("old_ADJ dogma_NOUN,900", []),
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".gz"])
def test_ngram_formats(tmp_path, lines, expected, suffix):
    file = tmp_path / f"ngrams{suffix}"
    file.write_bytes(gzip.compress(lines.encode()) if suffix == ".gz" else lines.encode())
    assert ngram_phrases(file) == expected


def test_ngrams_for_a_concept_of_several_words(tmp_path):
    (tmp_path / "n.csv").write_text("red_ADJ trucks_NOUN,900\nfire_NOUN truck_NOUN,900\n")
    assert ngram_phrases(tmp_path / "n.csv", "Fire Trucks") == ["red fire truck"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"hello\nworld\n", "not an ngram file"),
        ("a.gz", gzip.compress(b"black dog,900\n" * 99)[:-12], "Cannot read"),
    ],
)
def test_bad_ngram_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SightloreError, match=message):
        ngram_phrases(tmp_path / name)


@given(st.lists(st.integers(0, 10**9), min_size=1))
def test_years_are_summed(tmp_path_factory, counts):
    years = "\t".join(f"{1800 + k},{count},1" for k, count in enumerate(counts))
    (file := tmp_path_factory.mktemp("ngrams") / "a.txt").write_text(f"Big dog\t{years}")
    assert list(read_counts(file, [DOG], by_year=False)) == [("big dog", 0, sum(counts))]


def test_exclusions_fold_inflections_and_spare_other_phrases():
    exclusions = Exclusions(["white dog", "dog running", "toy"], [DOG])
    texts = ["white dogs", "a dog runs", "a dog with toys", "a black and white dog"]
    assert [exclusions.first_in([t]) for t in texts] == ["white dog", "dog running", "toy", None]


def test_an_endless_clause_costs_in_proportion_to_its_length(monkeypatch):
    calls, is_content = [], captions.is_content
    monkeypatch.setattr(captions, "is_content", lambda word: calls.append(0) or is_content(word))

    def cost(repeats):
        calls.clear()
        texts = {0: ["a black dog in snow and " * repeats]}
        assert "black dog" in [phrase.text for phrase in mine_phrases(Term.parse("dog"), texts)]
        captions.photos_by_word(Term.parse("dog"), texts)
        return len(calls)

    assert cost(400) < 2.2 * cost(200)
