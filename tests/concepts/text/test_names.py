import pytest

from sightlore.concepts.text.names import Attachment, actor_of, attachment_of, object_of
from sightlore.concepts.text.vocabulary import (
    group_mates,
    is_a_kind_of,
    nouns,
    related,
    usual_names,
)
from sightlore.concepts.text.words import Term


@pytest.mark.parametrize(
    ("name", "actor"),
    [
        ("person riding a horse", "person"),
        ("people phoning", "person"),
        ("chef cooking", "chef"),
        ("violinist playing", "violinist"),
        ("dog catching frisbee", "dog"),
        ("cat scratching a post", "cat"),
        ("cat scratching post", None),
        ("baby changing table", None),
        ("oil painting", None),
        ("nine playing card", None),
    ],
)
def test_actors(name, actor):
    assert actor_of(Term.parse(name)) == actor


@pytest.mark.parametrize(
    ("name", "noun"),
    [
        ("leaves", "leaf"),
        ("knives", "knife"),
        ("Wolves", "wolf"),
        ("caves", "cave"),
        ("gloves", "glove"),
        ("buses", "bus"),
    ],
)
def test_singulars(name, noun):
    assert Term.parse(name).noun == noun


@pytest.mark.parametrize(
    ("name", "noun"),
    [
        ("robot dog", "dog"),
        ("dog in space", "dog"),
        ("hot dog", None),
        ("dining table", None),
        ("zorb", None),
    ],
)
def test_the_noun_that_a_name_narrows(name, noun):
    assert object_of(Term.parse(name)) == noun


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("person with helmet", True),
        ("people wearing helmets", True),
        ("person without a helmet", False),
        ("person not wearing a helmet", False),
        ("person with no helmet", False),
    ],
)
def test_attachments(name, wanted):
    assert attachment_of(Term.parse(name)) == Attachment("person", "helmet", wanted)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("crack", ["non_crack"]),
        ("crack", ["Non-cracked", "uncracked", "crack_01"]),
        ("crack", ["crack", "noncrack"]),
        ("defect", ["defect_free", "0012"]),
        ("defect", ["DefectFree"]),
        ("helmet", ["no_helmet", "helmet_001"]),
        ("helmet", ["A man is not wearing a helmet on his bike."]),
        ("face mask", ["without_face_mask", "face mask 3"]),
    ],
)
def test_denials(name, texts):
    term = Term.parse(name)
    assert (term.is_denied_in(texts), term.occurs_in_any(texts)) == (True, False)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("dog", ["A dog free of its leash."]),
        ("dog", ["no leash, dog"]),
        ("helmet", ["A man with a helmet, and a boy without a helmet."]),
        ("helmet", ["A rider in a red helmet.", "The second rider has no helmet on his head."]),
        ("no parking sign", ["no parking sign"]),
        ("missing hole", ["missing_hole"]),
    ],
)
def test_what_is_no_denial(name, texts):
    term = Term.parse(name)
    assert (term.is_denied_in(texts), term.occurs_in_any(texts)) == (False, True)


def test_the_vocabulary_knows_synonyms_and_groups():
    assert len(set(usual_names())) == len(nouns()) > 800
    assert related("ponies") == related("horse") < related("animal")
    assert related("cow") <= group_mates("dog") and not related("car") & group_mates("dog")
    assert is_a_kind_of("dog", "animal") and not is_a_kind_of("shark", "fish")
