"""A service's JSON API, with its answers cached and its failures put into words."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from yarl import URL

from sightlore.common.cache import Cache
from sightlore.common.errors import SightloreError
from sightlore.common.net.client import Client, FetchError
from sightlore.common.net.limits import Limits

FRESH_SECONDS = 30 * 24 * 3600


class ServiceError(SightloreError):
    def __init__(self, service: str, cause: object, *, status: int | None = None) -> None:
        super().__init__(
            f"{service} cannot be used now: {cause}. What was fetched is kept; check the "
            "connection and the service's address, or run the same command again later."
        )
        self.status = status


@dataclass(frozen=True)
class Api:
    title: str
    url: str
    limits: Limits
    headers: Mapping[str, str] = field(default_factory=dict)
    complaint: Callable[[Any], object] = lambda _: None  # an error inside an HTTP 200

    def ask(self, client: Client, parameters: Mapping[str, Any]) -> Any:
        url = str(URL(self.url).update_query({k: str(v) for k, v in parameters.items()}))
        cache = Cache("answers")
        if stored := cache.get(url):
            when, data = json.loads(stored)
            if time.time() - when < FRESH_SECONDS:
                return data
        try:
            answer = client.get(url, self.limits, self.headers)
        except FetchError as error:
            spent = error.quota or str(error) == "HTTP 429"
            cause = f"its quota is spent ({error})" if spent else error
            raise ServiceError(self.title, cause) from None
        if answer.status != 200:
            raise ServiceError(self.title, f"HTTP {answer.status}", status=answer.status)
        try:
            data = json.loads(answer.body)
        except ValueError:
            raise ServiceError(self.title, "its answer is not JSON") from None
        if complaint := self.complaint(data):
            raise ServiceError(self.title, f"it says {str(complaint)[:200]!r}")
        cache.put(url, json.dumps([time.time(), data]).encode())
        return data
