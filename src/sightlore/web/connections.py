"""Waitress, taught to outlast stalled clients and to refuse in JSON."""

import json
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

MAX_UPLOAD = 50_000_000
TOO_LARGE = f"The upload is larger than the limit of {MAX_UPLOAD // 10**6} MB. Send a smaller file."
MOST_CONNECTIONS = 100  # each may hold a socket and a file, and macOS allows a process 256


def create_patient_server(app: Any, **options: Any) -> Any:
    server: Any = create_server(
        app,
        threads=8,
        max_request_body_size=MAX_UPLOAD + 1,
        connection_limit=2 * MOST_CONNECTIONS,
        **options,
    )
    server.channel_class = _Channel
    return server


class _JsonErrorTask(ErrorTask):
    def execute(self) -> None:
        request: Any = self.request
        error = request.error
        message = TOO_LARGE if error.code == 413 else f"{error.reason}: {error.body}."
        body = json.dumps({"error": message}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers = [("Content-Type", "application/json"), ("Connection", "close")]
        self.close_on_finish = True
        self.write(body)


class _Channel(HTTPChannel):
    """With too many connections, the one that has been silent longest makes room for a new one."""

    error_task_class = _JsonErrorTask

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        others = [each for each in server.active_channels.values() if not each.will_close]
        waiting = [each for each in others if not each.requests]
        if waiting and len(others) >= MOST_CONNECTIONS:
            min(waiting, key=lambda each: each.last_activity).will_close = True
        super().__init__(server, *arguments, **options)
