import shutil

import pytest
from browsing import Server
from playwright.sync_api import Error, expect, sync_playwright

import sightlore
from sightlore.web.app import create_app
from sightlore.web.jobs import Queue
from sightlore.web.workspace import Workspace

BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
expect.set_options(timeout=60_000)


@pytest.fixture(autouse=True)
def prompt(monkeypatch):
    monkeypatch.setattr("sightlore.web.review.improver.QUICK_AFTER", 0.1)


@pytest.fixture
def start(encoder, photos, tmp_path):
    queues = []

    def open_app(token=None, folders=(photos,)):
        for queue in queues:
            queue.close()
        workspace = Workspace(tmp_path / "workspace", folders, "owlvit")
        queues.append(Queue(workspace))
        return create_app(workspace, queues[-1], token).test_client()

    yield open_app
    queues[-1].close()


@pytest.fixture
def pets(encoder, photos, tmp_path):
    """A model in the workspace."""
    return sightlore.learn(["dog", "cat"], source=photos, out=tmp_path / "workspace/models/pets")


@pytest.fixture
def server(encoder, photos, tmp_path):
    server = Server(tmp_path / "workspace")
    server.folders = [photos]
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browsers():
    with sync_playwright() as playwright:
        launched = {}

        def launch(name):
            if not BROWSERS[name]:
                pytest.skip(f"needs {name} on PATH")
            if name not in launched:
                # That channel drives an ordinary Firefox, over WebDriver BiDi.
                options = {"channel": "moz-firefox"} if name == "firefox" else {}
                kind = getattr(playwright, name)
                launched[name] = kind.launch(executable_path=BROWSERS[name], **options)
            try:
                launched[name].new_context().close()
            except Error as error:
                if "unknown command" not in error.message:
                    raise
                pytest.skip(f"this {name} is too old for this Playwright")
            return launched[name]

        yield launch


@pytest.fixture
def engine():
    """A test that parametrizes this runs in Firefox too."""
    return "chromium"


@pytest.fixture
def visit(browsers, engine, server):
    """Opens a tab. No page may fail, run a user's markup, or ask another host for anything."""
    contexts, requested, errors = [], [], []

    def open_tab(fragment="", address=None, **options):
        if not (address or server.running):
            server.start()
        if options or not contexts:
            contexts.append(browsers(engine).new_context(**options))
        page, home = contexts[-1].new_page(), address or server.address
        page.on("request", lambda request: requested.append((request.url, home)))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{home}#{fragment}")
        return page

    yield open_tab
    ran = [page.evaluate("window.ran") for context in contexts for page in context.pages]
    for context in contexts:
        context.close()
    assert errors == [] and not any(ran)
    assert [url for url, home in requested if not url.removeprefix("blob:").startswith(home)] == []
