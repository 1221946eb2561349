"""What the real services do besides answering, played by the stand-in."""

import json

import pytest
from blocks import make_folder

from sightlore import SightloreError
from sightlore.common.cache import Cache
from sightlore.common.net.client import REFUSALS, Client
from sightlore.concepts.records import DroppedPhoto
from sightlore.concepts.sources.downloads import download
from sightlore.concepts.sources.search import Search
from sightlore.concepts.sources.services.commons import parse_hits
from sightlore.concepts.sources.services.registry import open_service
from sightlore.concepts.sources.services.service import plain_text

pytestmark = pytest.mark.usefixtures("unhurried")
SHUT = json.dumps({"results": [], "unresponsive_engines": [["bing images", "timeout"]]}).encode()


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    return make_folder(tmp_path_factory.mktemp("hosted"), 50, "a dog")


@pytest.fixture
def server(stand_in, hosted, monkeypatch):
    monkeypatch.setattr("sightlore.common.net.client.UNSTATED_WAIT", 0.01)
    return stand_in(hosted)


def search(name, *searches):
    service = open_service(name)
    with Client(service.api.url) as client:
        own = Search(service, client, [])
        return [len(own.top(words, 100, requests=3)) for words in searches]


def downloaded():
    service = open_service("commons")
    with Client(service.api.url) as client:
        photos = Search(service, client, []).top("dog", 50, requests=1)
        return [not isinstance(each, DroppedPhoto) for each in download(photos, service, client)]


def throttled(request):
    request.reply(429, Retry_After=600)


def test_throttled_originals_are_dropped_and_soon_left_alone(server):
    answer = server.commons({"gsrsearch": "dog", "gsrlimit": 50})
    for page in answer["query"]["pages"]:
        if page["index"] <= 30:
            info = page["imageinfo"][0]
            info["thumburl"] = info["url"]
            server.routes[info["url"].removeprefix(server.url)] = throttled
    server.routes["/w/api.php"] = lambda request: request.reply(200, json.dumps(answer).encode())
    assert downloaded() == [False] * 30 + [True] * 20
    assert len(server.asked("/originals")) <= REFUSALS + 1
    assert downloaded() == [False] * 30 + [True] * 20


def test_one_throttled_thumbnail_ends_no_run_but_all_of_them_do(server, cache):
    server.routes = {f"/photos/{name}": throttled for name in server.captions}
    with pytest.raises(SightloreError, match="its photos do not come"):
        downloaded()
    assert len(server.asked("/photos")) <= REFUSALS + 1
    server.routes = {"/photos/IMG_0007.png": throttled}
    assert [sum(downloaded()), sum(downloaded())] == [49, 49]


@pytest.mark.parametrize("code", ["cirrussearch-too-busy-error", "ratelimited"])
def test_a_busy_answer_inside_http_200_is_retried(server, code):
    def busy(request):
        request.reply(200, json.dumps({"error": {"code": code}}).encode())

    server.routes["/w/api.php"] = busy
    with pytest.raises(SightloreError, match=f"busy \\({code}"):
        search("commons", "dog")
    server.routes["/w/api.php"] = lambda request: (server.routes.clear(), busy(request))
    assert search("commons", "dog") == [50]


def test_searxngs_failed_search_is_named_and_not_remembered(server, monkeypatch):
    server.routes["/search"] = lambda request: request.reply(200, SHUT)
    monkeypatch.setattr(Cache, "put", lambda *_: pytest.fail("It was cached"))
    with pytest.raises(SightloreError, match="no answer from bing images"):
        search("searxng", "dog")
    assert server.requests[0][2]["Accept-Language"] == "en"


def test_an_engine_that_is_always_down_does_not_end_a_run(server):
    def answer(request):
        own = server.searxng(server.requests[-1][1])
        request.reply(200, json.dumps(json.loads(SHUT) | own).encode())

    server.routes["/search"] = answer
    assert search("searxng", "dog", "unicorn") == [50, 0]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<a style="text-decoration:none" href="x">A. Name</a>', "A. Name"),
        ("grey<br>horse", "grey horse"),
        ("<p>grey</p><ul><li>horse</li><li>h<b>a</b>y</li></ul>", "grey horse hay"),
        ('1931<div style="DISPLAY: none">date <i style="display:none">QS</i>P571</div>', "1931"),
        ("<style>a {}</style><script>x</script>horse", "horse"),
    ],
)
def test_markup_reads_as_it_is_shown(markup, text):
    assert plain_text(markup) == text


def test_the_owners_own_credit_comes_first():
    given = {"Artist": {"value": "Uploader"}, "Attribution": {"value": "<b>The Museum</b>"}}
    page = {"title": "File:A.jpg", "imageinfo": [{"url": "https://x/a", "extmetadata": given}]}
    assert parse_hits({"query": {"pages": [page]}})[0].credit.author == "The Museum"
