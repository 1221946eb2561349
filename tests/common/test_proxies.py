"""A stand-in plays the proxy. No name is really looked up, and only loopback is contacted."""

import base64
import os
import socket

import pytest
from stand_in import Handler
from yarl import URL

from sightlore import SightloreError
from sightlore.common.net.client import Client, FetchError
from sightlore.common.net.limits import Limits
from sightlore.common.net.proxies import proxy_for

LIMITS = Limits(at_once=2, deadline=5, max_bytes=1000)
NAMES = {"inside.test": "127.0.0.1", "127.0.0.1": "127.0.0.1", "::1": "::1"}


@pytest.fixture(autouse=True)
def company_network(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def look_up(host, port, *_, **__):
        if host not in NAMES:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (NAMES[host], port or 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture
def proxy(stand_in, monkeypatch):
    server = stand_in()
    server.routes["/x"] = lambda request: request.reply(200, request.path.encode())
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, server.url.replace("//", "//me:secret@"))
    return server


def get(url):
    with Client("http://service.test/") as client:
        return client.get(url, LIMITS).body.decode()


def test_searches_and_photos_go_through_the_proxy(proxy):
    for url in ("http://service.test/x", "http://photos.test/x"):
        assert get(url) == url
    sent = proxy.requests[0][2]["Proxy-Authorization"]
    assert base64.b64decode(sent.split()[1]) == b"me:secret"


def test_a_refused_tunnel_is_named_without_the_password(proxy, monkeypatch):
    monkeypatch.setattr(Handler, "do_CONNECT", lambda request: request.reply(407), raising=False)
    with pytest.raises(FetchError, match="the proxy answers HTTP 407") as raised:
        get("https://photos.test/x")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "[::1]", "localhost", "inside.test", "wiki", "printer.local", "127.1"]
)
def test_private_addresses_are_not_asked_of_the_proxy(proxy, host):
    private = f"http://{host}:{URL(proxy.url).port}/x"
    proxy.routes["/jump"] = lambda request: request.reply(302, Location=private)
    for url in (private, "http://photos.test/jump"):
        with pytest.raises(FetchError, match="private address"):
            get(url)
    assert proxy.asked("/x") == []


def test_which_proxy_is_chosen(monkeypatch):
    """Only the text is judged: nothing is contacted."""
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", "own.test")
    urls = ["https://a.test", "http://a.test", "https://search.own.test", "https://localhost:8888"]
    assert [proxy_for(URL(url)) for url in urls] == [URL("http://proxy.test:3128"), *[None] * 3]
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.test:1080")
    with pytest.raises(SightloreError, match="SOCKS"):
        proxy_for(URL("http://a.test"))
