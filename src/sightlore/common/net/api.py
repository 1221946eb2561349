"""A service's JSON API, with its answers cached and its failures put into words."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from yarl import URL

from sightlore.common.cache import Cache
from sightlore.common.errors import SightloreError
from sightlore.common.net.client import Answer, Client, FetchError, LongWait
from sightlore.common.net.limits import Limits

FRESH_SECONDS = 30 * 24 * 3600


class ServiceError(SightloreError):
    def __init__(self, service: str, cause: object, advice: str = "") -> None:
        advice = advice or (
            "check the connection and the service's address, or run the same command again later"
        )
        super().__init__(
            f"{service} cannot be used now: {cause}. What was fetched is kept; {advice}."
        )


@dataclass(frozen=True)
class Api:
    title: str
    url: str
    limits: Limits
    headers: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[int, tuple[str, str]] = field(default_factory=dict)  # a cause and advice
    complaint: Callable[[Any], object] = lambda _: None  # an error inside an HTTP 200
    is_lasting: Callable[[Any], bool] = lambda _: True  # whether an answer may be cached

    def ask(
        self,
        client: Client,
        parameters: Mapping[str, Any],
        busy: Callable[[dict[str, Any]], str | None] = lambda _: None,
    ) -> Any:
        """`busy` gives the reason if an answer with HTTP 200 means "try again"."""
        url = str(URL(self.url).update_query({k: str(v) for k, v in parameters.items()}))
        cache = Cache("answers")
        if stored := cache.get(url):
            when, data = json.loads(stored)
            if time.time() - when < FRESH_SECONDS and self.is_lasting(data):
                return data
        try:
            answer = client.get(
                url,
                self.limits,
                self.headers,
                busy=lambda got: busy(_as_object(got)) if got.status == 200 else None,
            )
        except FetchError as error:
            raise self._failure(error) from None
        if answer.status != 200:
            raise self._failure(FetchError(f"HTTP {answer.status}", answer=answer))
        try:
            data = json.loads(answer.body)
        except (ValueError, RecursionError):
            raise ServiceError(self.title, "its answer is not JSON") from None
        if complaint := self.complaint(data):
            raise ServiceError(self.title, f"it says {str(complaint)[:200]!r}")
        if self.is_lasting(data):
            cache.put(url, json.dumps([time.time(), data]).encode())
        return data

    def _failure(self, error: FetchError) -> ServiceError:
        status = error.answer.status if error.answer else 0
        spent = isinstance(error, LongWait) or status == 429
        usual = ("its quota is spent", "run the same command again later") if spent else ("", "")
        cause, advice = self.statuses.get(status, usual)
        cause = f"{cause} ({error})" if cause else str(error)
        if error.answer and (detail := _as_object(error.answer).get("detail")):
            cause += f", and it says {str(detail)[:200]!r}"
        return ServiceError(self.title, cause, advice)


def _as_object(answer: Answer) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(answer.body), dict):
            return data
    return {}
