import numpy as np
import pytest
from blocks import STYLES, BlockOpinion, paint, vector

import sightlore
from sightlore.concepts.text.general import general_phrases
from sightlore.concepts.text.words import Term
from sightlore.concepts.training.pruning import VisualPhrase
from sightlore.concepts.training.variants import merge_lookalikes


def phrases_of(noun):
    return {phrase.text for phrase in general_phrases(Term.parse(noun), noun)}


def test_each_kind_of_thing_gets_the_places_that_it_can_be_in():
    assert {"person at table", "person riding bicycle"} <= phrases_of("person")
    assert "person on table" not in phrases_of("person") and "cat on table" in phrases_of("cat")
    assert "chair on sofa" not in phrases_of("chair")
    assert "boat in harbour" in phrases_of("boat") and "car in harbour" not in phrases_of("car")


@pytest.mark.parametrize("imagined", ["two dogs", "dog with ball", "dog in snow"])
def test_a_count_or_a_companion_must_be_seen_by_both_encoders(
    encoder, imagined, monkeypatch, tmp_path
):
    """The second encoder takes every spotted dog for the phrase. Each dog is alone."""
    phrases, rng = BlockOpinion.phrases, np.random.default_rng(0)

    def fanciful(self, texts):
        meanings = phrases(self, texts)
        meanings[[text.endswith(imagined) for text in texts]] = vector("dog") + vector("spotted")
        return meanings

    def with_no_ball(nouns, queries=encoder.queries, **options):
        """Any word scores a little by chance."""
        found = queries(nouns, **options)
        found.bias[[noun == "ball" for noun in nouns]] = -3
        return found

    monkeypatch.setattr(BlockOpinion, "phrases", fanciful)
    monkeypatch.setattr(encoder, "queries", with_no_ball)
    for k in range(60):
        paint(rng, [("dog", STYLES[k % 3])])[0].save(tmp_path / f"{k}.png")
    (concept,) = sightlore.learn("dog", source=tmp_path, out=tmp_path / "m").concepts
    found = {phrase for variant in concept.variants for phrase in variant.phrases}
    assert "black dog" in found and (imagined in found) == (imagined == "dog in snow")


def test_phrases_found_by_look_merge_only_if_they_share_their_photos():
    photos = np.arange(60)
    sets = {
        "riding horse": photos < 20,
        "with horse": photos < 18,
        "on grass": abs(photos - 25) < 9,
    }
    scores = -photos.astype(float)  # to a classifier they all look alike
    visual = [VisualPhrase(text, members, scores, 0.9, True) for text, members in sets.items()]
    groups, _ = merge_lookalikes(visual, 24)
    assert sorted(group.phrases for group in groups) == [
        ["on grass"],
        ["riding horse", "with horse"],
    ]
