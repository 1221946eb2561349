import socket
from contextlib import ExitStack

import pytest
from blocks import make_folder, use_blocks
from hypothesis import settings
from stand_in import SETTINGS, StandIn

import sightlore
from sightlore.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SIGHTLORE_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_live_services(monkeypatch):
    """Until a test starts a stand-in, every service is at a closed port of our own."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in SETTINGS:
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}/")
        monkeypatch.setenv("SIGHTLORE_CONTACT", "tests@example.org")
        monkeypatch.setattr("sightlore.common.net.client.BACKOFF", 0.01)
        yield


@pytest.fixture
def stand_in(no_live_services, monkeypatch):
    """Starts stand-ins for all of the services, serving a folder's photos."""
    with ExitStack() as running:

        def start(folder=None, **options):
            server = running.enter_context(StandIn(folder, **options))
            for name, url in server.settings.items():
                monkeypatch.setenv(name, url)
            return server

        yield start


@pytest.fixture
def unhurried(monkeypatch):
    """Lifts the services' rates, which have tests of their own."""
    monkeypatch.setattr(
        "sightlore.common.net.limits.Gate._next_start", lambda gate: gate._closed_until
    )


@pytest.fixture
def encoder(monkeypatch):
    return use_blocks(monkeypatch.setattr)


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return make_folder(tmp_path_factory.mktemp("photos"))


@pytest.fixture
def model(encoder, photos, tmp_path):
    return sightlore.learn("dog", source=photos, out=tmp_path / "model")


@pytest.fixture
def run(capsys):
    def call(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def lasting_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("lasting-cache")


@pytest.fixture
def real_cache(cache, lasting_cache, monkeypatch):
    """Tests with the real encoders share a cache, so that each is prepared once."""
    monkeypatch.setenv("SIGHTLORE_CACHE", str(lasting_cache))
    return lasting_cache


@pytest.fixture
def demo_model(real_cache):
    folder = real_cache / "demo"
    return sightlore.load(folder / "model") if folder.exists() else sightlore.demo(folder)
