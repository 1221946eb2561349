import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from stand_in import StandIn

from sightlore.common.net.addresses import is_public
from sightlore.common.net.client import ATTEMPTS, Client, FetchError
from sightlore.common.net.limits import Gate, Limits
from sightlore.concepts.sources.downloads import opts_out

LIMITS = Limits(at_once=2, deadline=1, max_bytes=1000)


@pytest.fixture
def server(stand_in):
    return stand_in()


@pytest.fixture
def get(server):
    with Client(server.url) as client:

        def call(handler, limits=LIMITS):
            server.routes["/x"] = handler
            return client.get(f"{server.url}/x", limits)

        yield call


def test_waits_as_long_as_it_is_told(server, get):
    def once_busy(request):
        request.reply(*((200, b"ok") if len(server.requests) > 1 else (429,)), Retry_After=1)

    assert get(once_busy).body == b"ok"
    first, second = server.requests
    assert second[3] - first[3] >= 1
    assert first[2]["User-Agent"].endswith(" (tests@example.org)")


def test_retries_are_bounded(server, get):
    with pytest.raises(FetchError, match="HTTP 502"):
        get(lambda request: request.reply(502))
    assert len(server.requests) == ATTEMPTS


def dripping_headers(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    request.drip()


def unannounced_flood(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 5000)


@pytest.mark.parametrize(
    ("handler", "message"),
    [
        (lambda request: request.reply(429, Retry_After=7200), "wait 120 minutes"),
        (lambda request: (request.reply(200, Content_Length=900), request.drip()), "too long"),
        (dripping_headers, "too long"),
        (lambda request: request.reply(200, b"x" * 5000), "larger than"),
        (unannounced_flood, "larger than"),
        (lambda request: request.reply(302, Location="/x"), "too often"),
        (lambda request: request.reply(302, Location="file:///nothing"), "not a web address"),
    ],
)
def test_bad_answers_end(get, handler, message):
    with pytest.raises(FetchError, match=message):
        get(handler)


def test_links_and_redirects_reach_no_other_local_server(server, get):
    with StandIn() as private, Client(server.url) as client:
        for url in (private.url, private.url.replace("127.0.0.1", "localhost")):
            with pytest.raises(FetchError, match="private address"):
                client.get(url, LIMITS)
        with pytest.raises(FetchError, match="private address"):
            get(lambda request: request.reply(302, Location=private.url))
        assert private.requests == []


def test_keeps_to_concurrency_and_spacing(server, get):
    active, most = [], []

    def slow(request):
        active.append(request)
        most.append(len(active))
        time.sleep(0.2)
        active.pop()
        request.reply(200)

    limits = Limits(at_once=2, deadline=9, max_bytes=9, min_gap=0.05)
    with ThreadPoolExecutor(6) as pool:
        assert {answer.status for answer in pool.map(lambda _: get(slow, limits), range(6))} == {
            200
        }
    assert max(most) <= 2


def test_a_full_minute_waits_for_its_oldest_request():
    gate = Gate(Limits(1, deadline=1, max_bytes=1, per_minute=3, min_gap=0.25))
    gate._starts.extend([100, 101])
    assert gate._next_start() == 101.25
    gate._starts.append(102)
    assert gate._next_start() == 160


def test_which_addresses_are_public():
    """Only the text is judged: nothing is contacted."""
    private = "127.0.0.1 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fc00::1"
    wrapped = "::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert not any(map(is_public, f"{private} {wrapped}".split()))
    assert all(map(is_public, ["93.184.216.34", "2620:0:861::1", "::ffff:93.184.216.34"]))


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", False),
        ("nofollow, NoImageAI", True),
        ("max-image-preview: large, noai", True),
        ("otherbot: noindex", False),
        ("otherbot: noindex\nsightlore: noai", True),
    ],
)
def test_robots_tags(header, expected):
    assert opts_out(header) is expected
