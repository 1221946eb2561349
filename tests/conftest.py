import pytest
from blocks import BlockEncoder, make_folder
from hypothesis import settings

import sightlore

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SIGHTLORE_CACHE", str(folder))
    return folder


@pytest.fixture
def encoder(monkeypatch):
    """Puts the block encoder in OWL-ViT's place."""
    blocks = BlockEncoder()
    monkeypatch.setattr("sightlore.concepts.encoders.owlvit.OwlVit", lambda *_: blocks)
    return blocks


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return make_folder(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def model(encoder, photos, tmp_path):
    return sightlore.learn("dog", source=photos, out=tmp_path / "model")
