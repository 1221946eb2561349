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
from sightlore.common.net.addresses import PrivateAddress, public_socket
from sightlore.common.net.limits import Gate, Limits

ATTEMPTS = 3
BACKOFF = 0.5  # seconds before the second attempt; it doubles
UNSTATED_WAIT = 5.0  # after a 429 with no Retry-After
LONGEST_WAIT = 90.0  # a service that asks for more has run out of quota for us
MAX_REDIRECTS = 5
# A body that is this slow after this long will not make its deadline, and is holding a slot.
DRIP_SECONDS, DRIP_BYTES_A_SECOND = 4.0, 2000


class FetchError(Exception):
    """Its message completes the sentence "It failed: ..."."""

    def __init__(self, reason: str, *, passing: bool = False, quota: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing  # it may work another time
        self.quota = quota


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]  # lower-case names; repeated headers are joined by newlines
    body: bytes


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
        self, url: str, limits: Limits, headers: Mapping[str, str] | None = None, lane: str = ""
    ) -> Answer:
        """Any final answer but a 429 or a 5xx. Requests in one `lane` share the limits."""
        gate = self._gates.setdefault((limits, lane), Gate(limits))
        future = asyncio.run_coroutine_threadsafe(self._retry(url, gate, headers or {}), self._loop)
        try:
            while not (future.done() or wait([future], timeout=0.2).done):
                self._while_waiting()
                if seconds := gate.seconds_closed:
                    self._while_limited(seconds)
            return future.result()
        finally:
            future.cancel()

    async def _retry(self, url: str, gate: Gate, headers: Mapping[str, str]) -> Answer:
        for attempt in range(ATTEMPTS):
            pause = BACKOFF * 2**attempt
            try:
                async with gate.admit():
                    async with asyncio.timeout(gate.limits.deadline):
                        answer = await self._follow(url, gate, headers)
                    if answer.status != 429 and answer.status < 500:
                        return answer
                    failure = _refusal(answer, gate, attempt)
            except TimeoutError:
                raise FetchError("it took too long", passing=True) from None
            except PrivateAddress:
                raise FetchError("it leads to a private address") from None
            except (aiohttp.ClientError, OSError, ValueError) as error:
                failure = FetchError(f"no answer ({type(error).__name__})", passing=True)
            if attempt + 1 < ATTEMPTS:
                await asyncio.sleep(pause)
        raise failure

    async def _follow(self, link: str, gate: Gate, headers: Mapping[str, str]) -> Answer:
        url = _web_url(link)
        for _ in range(MAX_REDIRECTS + 1):
            if url is None:
                raise FetchError("it is not a web address")
            trusted = _origin(url) == self._trusted
            sent = {k: v for k, v in headers.items() if trusted or k != "Authorization"}
            async with self._session(trusted).get(url, headers=sent, allow_redirects=False) as got:
                if not (300 <= got.status < 400 and "Location" in got.headers):
                    names = {name.lower() for name in got.headers}
                    received = {name: "\n".join(got.headers.getall(name)) for name in names}
                    return Answer(got.status, received, await _read(got, gate))
                url = _web_url(str(url.join(URL(got.headers["Location"]))))
        raise FetchError("it redirects too often")

    def _session(self, trusted: bool) -> aiohttp.ClientSession:
        if trusted not in self._sessions:
            who = f" ({quote(contact(), safe=' @:/;,+=?&')})" if contact() else ""
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(socket_factory=None if trusted else public_socket),
                headers={"User-Agent": f"Sightlore/{version('sightlore')}{who}"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
            )
        return self._sessions[trusted]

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


def _refusal(answer: Answer, gate: Gate, attempt: int) -> FetchError:
    """Hold back every request to a service that asks us to wait."""
    stated = answer.headers.get("retry-after", "").strip()
    if stated.isdecimal():
        seconds = float(stated)
    elif date := parsedate_tz(stated):
        seconds = mktime_tz(date) - time.time()
    else:
        seconds = UNSTATED_WAIT * 3**attempt * (answer.status == 429)
    if seconds > LONGEST_WAIT:
        raise FetchError(f"it asks to wait {seconds / 60:.0f} minutes", passing=True, quota=True)
    gate.close_for(seconds)
    return FetchError(f"HTTP {answer.status}", passing=True)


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
