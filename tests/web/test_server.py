import http.client
import json
import mimetypes
import socket
from contextlib import ExitStack, closing

import pytest

from sightlore.web.connections import MAX_UPLOAD, MOST_CONNECTIONS
from sightlore.web.messages import for_app
from sightlore.web.progress import ProgressReporter
from sightlore.web.workspace import Workspace


def connect(server):
    return closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30))


def test_stalled_uploads_do_not_block_the_server(server):
    server.start()
    with ExitStack() as stalled:
        for _ in range(2 * MOST_CONNECTIONS + 20):
            each = stalled.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            each.sendall(b"POST /api/uploads HTTP/1.1\r\nContent-Length: 999\r\n\r\nx")
        with connect(server) as connection:
            connection.request("GET", "/api/models")
            assert json.load(connection.getresponse()) == {"models": []}


def test_an_upload_over_the_limit_is_refused_in_json_before_it_is_sent(server):
    with connect(server.start()) as connection:
        connection.request("POST", "/api/uploads", headers={"Content-Length": MAX_UPLOAD + 1})
        answer = connection.getresponse()
        assert answer.status == 413 and "50 MB" in json.load(answer)["error"]


def test_scripts_keep_their_type_whatever_the_system_says(start):
    mimetypes.add_type("text/plain", ".js")
    assert start().get("/static/app.js").mimetype == "text/javascript"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Cannot read {root}/uploads/0123456789abcdef: no.", "Cannot read an uploaded photo: no."),
        ("The model {root}/models/dog is damaged.", "The model dog is damaged."),
        ("Say which a.png shows, with --concept.", "Say which a.png shows."),
        ("It failed. Try again, or give --encoder a folder.", "It failed. Try again."),
        ("They are gone. Name their folder with --photos.", "They are gone."),
        ("No. Name it with serve --folder.", "No. Name it with serve --folder."),
    ],
)
def test_messages_name_no_option_and_no_internal_path(tmp_path, message, shown):
    assert for_app(message.format(root=tmp_path), Workspace(tmp_path, [], "")) == shown


def test_overall_progress_only_rises_through_nested_and_repeated_steps():
    seen = []
    reporter = ProgressReporter(lambda: False, lambda progress: seen.append(progress["overall"]))
    for _ in reporter.track(range(5), "Learning variants", 5):
        list(reporter.track(range(9), "Encoding photos", 9))
    assert seen == sorted(seen) and 0.9 < seen[-1] <= 1
