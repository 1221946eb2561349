"""Calling the app as a program does."""

import io
import time
import zipfile

import pytest


def eventually(read, what):
    for _ in range(2400):
        if value := read():
            return value
        time.sleep(0.05)
    pytest.fail(f"This never came: {what}")


def finished(client, number):
    def ended():
        job = client.get(f"/api/jobs/{number}").json
        return job["state"] not in ("queued", "running") and job

    return eventually(ended, f"the end of job {number}")


def run(client, **order):
    answer = client.post("/api/jobs", json=order).json
    assert "id" in answer, answer
    return finished(client, answer["id"])


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def is_settled(overview):
    assert not overview["error"]
    waiting = overview["unlearned_edits"] and not (overview["paused"] or overview["restored"])
    return not (overview["activity"] or overview["stale"] or waiting)
