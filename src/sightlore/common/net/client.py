"""Requests with rates, retries, deadlines and size caps, callable from any thread."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from types import TracebackType
from urllib.parse import quote

import aiohttp
from yarl import URL

from sightlore.common.errors import SightloreError
from sightlore.common.net.addresses import PrivateAddress, public_socket, require_public
from sightlore.common.net.limits import Gate, Limits
from sightlore.common.net.proxies import proxy_for

ATTEMPTS = 3
BACKOFF = 0.5  # seconds before the second attempt; it doubles
UNSTATED_WAIT = 5.0  # after a 429 with no Retry-After
LONGEST_WAIT = 90.0  # a service that asks for more has run out of quota for us
REFUSALS = 3  # such answers in a row, after which nothing more is asked under that quota
MAX_REDIRECTS = 5
# A body that is this slow after this long will not make its deadline, and is holding a slot.
DRIP_SECONDS, DRIP_BYTES_A_SECOND = 4.0, 2000


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]  # lower-case names; repeated headers are joined by newlines
    body: bytes


class FetchError(Exception):
    """Its message completes the sentence "It failed: ..."."""

    def __init__(self, reason: str, *, passing: bool = False, answer: Answer | None = None) -> None:
        super().__init__(reason)
        self.passing = passing  # it may work another time
        self.answer = answer


class LongWait(FetchError):
    """The server asks for a longer wait than a run can make."""


class QuotaSpent(LongWait):
    """It has asked that so often that the request was not sent."""


@dataclass(frozen=True)
class _Request:
    url: str
    headers: Mapping[str, str]
    quota: str
    busy: Callable[[Answer], str | None]


def contact() -> str:
    return " ".join(os.environ.get("SIGHTLORE_CONTACT", "").split())


def endpoint_setting(variable: str, default: str = "") -> str:
    value = os.environ.get(variable, "").strip() or default
    if _web_url(value) is None:
        raise SightloreError(f"Set {variable} to an address such as https://example.org/.")
    return value


class Client:
    """Only `endpoint`'s own scheme, host and port may be at a private address."""

    def __init__(
        self,
        endpoint: str,
        while_waiting: Callable[[], None] = lambda: None,
        while_limited: Callable[[float], None] = lambda _: None,
    ) -> None:
        self._trusted = _origin(URL(endpoint))
        self._while_waiting, self._while_limited = while_waiting, while_limited
        self._gates: dict[tuple[Limits, str], Gate] = {}
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def get(
        self,
        url: str,
        limits: Limits,
        headers: Mapping[str, str] | None = None,
        lane: str = "",
        *,
        quota: str = "",
        busy: Callable[[Answer], str | None] = lambda _: None,
    ) -> Answer:
        """Any final answer but a 429 or a 5xx. Requests in one `lane` share the limits.

        Within it, the server may count each `quota` apart. `busy` gives the reason if an answer
        means "try again" although its status does not say so.
        """
        gate = self._gates.setdefault((limits, lane), Gate(limits))
        request = _Request(url, headers or {}, quota, busy)
        future = asyncio.run_coroutine_threadsafe(self._retry(request, gate), self._loop)
        try:
            while not (future.done() or wait([future], timeout=0.2).done):
                self._while_waiting()
                if seconds := gate.seconds_closed:
                    self._while_limited(seconds)
            return future.result()
        finally:
            future.cancel()

    async def _retry(self, request: _Request, gate: Gate) -> Answer:
        for attempt in range(ATTEMPTS):
            pause = BACKOFF * 2**attempt
            try:
                async with gate.admit():
                    if gate.refusals[request.quota] >= REFUSALS:
                        raise QuotaSpent("its server keeps asking to wait", passing=True)
                    async with asyncio.timeout(gate.limits.deadline):
                        answer = await self._follow(request.url, gate, request.headers)
                    if not (failure := _refusal(answer, request, gate, attempt)):
                        gate.refusals[request.quota] = 0
                        return answer
            except TimeoutError:
                raise FetchError("it took too long", passing=True) from None
            except PrivateAddress:
                raise FetchError("it leads to a private address") from None
            except aiohttp.ClientHttpProxyError as error:
                raise _proxy_refusal(error.status) from None
            except aiohttp.ClientProxyConnectionError:
                failure = FetchError("no answer from the proxy", passing=True)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                failure = FetchError(f"no answer ({type(error).__name__})", passing=True)
            if attempt + 1 < ATTEMPTS:
                await asyncio.sleep(pause)
        raise failure or FetchError("no answer", passing=True)

    async def _follow(self, link: str, gate: Gate, headers: Mapping[str, str]) -> Answer:
        url = _web_url(link)
        for _ in range(MAX_REDIRECTS + 1):
            if url is None:
                raise FetchError("it is not a web address")
            trusted = _origin(url) == self._trusted
            sent = {k: v for k, v in headers.items() if trusted or k != "Authorization"}
            if (proxy := proxy_for(url)) and not trusted:
                await require_public(url.raw_host or "")
            session = self._session(guarded=not (trusted or proxy))
            async with session.get(url, headers=sent, proxy=proxy, allow_redirects=False) as got:
                if got.status == 407:
                    raise _proxy_refusal(got.status)
                if not (300 <= got.status < 400 and "Location" in got.headers):
                    names = {name.lower() for name in got.headers}
                    received = {name: "\n".join(got.headers.getall(name)) for name in names}
                    return Answer(got.status, received, await _read(got, gate))
                url = _web_url(str(url.join(URL(got.headers["Location"]))))
        raise FetchError("it redirects too often")

    def _session(self, *, guarded: bool) -> aiohttp.ClientSession:
        if guarded not in self._sessions:
            who = f" ({quote(contact(), safe=' @:/;,+=?&')})" if contact() else ""
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(socket_factory=public_socket if guarded else None),
                headers={"User-Agent": f"Sightlore/{version('sightlore')}{who}"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
            )
        return self._sessions[guarded]

    async def _close(self) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        for session in self._sessions.values():
            await session.close()


def _origin(url: URL) -> tuple[object, ...]:
    return url.scheme, url.host, url.port


def _web_url(link: str) -> URL | None:
    try:
        # An address that is escaped already goes out unchanged, as Commons asks.
        url = URL(link, encoded=link.isascii() and link.isprintable() and " " not in link)
        return url if url.scheme in ("http", "https") and url.host and url.port else None
    except ValueError:
        return None


def _refusal(answer: Answer, request: _Request, gate: Gate, attempt: int) -> FetchError | None:
    """None for a final answer. Hold back every request to a service that asks us to wait."""
    if not (busy := request.busy(answer)) and answer.status != 429 and answer.status < 500:
        return None
    stated = answer.headers.get("retry-after", "").strip()
    if stated.isdecimal():
        seconds = float(stated)
    elif date := parsedate_tz(stated):
        seconds = mktime_tz(date) - time.time()
    else:
        seconds = UNSTATED_WAIT * 3**attempt * bool(busy or answer.status == 429)
    if seconds > LONGEST_WAIT:
        gate.refusals[request.quota] += 1
        raise LongWait(f"it asks to wait {seconds / 60:.0f} minutes", passing=True, answer=answer)
    gate.close_for(seconds)
    return FetchError(busy or f"HTTP {answer.status}", passing=True, answer=answer)


def _proxy_refusal(status: int) -> FetchError:
    hint = "; give it a name and password, as in http://name:password@proxy" * (status == 407)
    return FetchError(f"the proxy answers HTTP {status}{hint}", passing=True)


async def _read(response: aiohttp.ClientResponse, gate: Gate) -> bytes:
    most, body, start = gate.limits.max_bytes, bytearray(), time.monotonic()
    too_large = FetchError(f"it is larger than {most / 1e6:g} MB")
    if (response.content_length or 0) > most:
        raise too_large
    async for chunk in response.content.iter_chunked(1 << 16):
        body += chunk
        if len(body) > most:
            raise too_large
        elapsed = time.monotonic() - start
        if elapsed > DRIP_SECONDS and len(body) < DRIP_BYTES_A_SECOND * elapsed:
            if response.content.at_eof():
                break
            raise TimeoutError
        await gate.pace(len(chunk))
    return bytes(body)
