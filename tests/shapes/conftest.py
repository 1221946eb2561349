import pytest


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("sightlore.shapes.progress.scorer_training.STEPS", 25)
