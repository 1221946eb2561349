import io
import subprocess
import sys
import threading
import time
import zipfile

import pytest
from app_client import finished, run

from sightlore.web.server import token_for


@pytest.fixture
def slow_start(encoder, monkeypatch):
    """Set once a job is looking at photos, which then takes a while."""
    encode, started = encoder.encode, threading.Event()

    def slowly(*arguments, **options):
        started.set()
        time.sleep(0.02)
        return encode(*arguments, **options)

    monkeypatch.setattr(encoder, "encode", slowly)
    return started


def test_learn_detect_revise_and_export(start, photos):
    client = start()
    job = run(client, kind="learn", concepts=["dog"], source=str(photos))
    assert (job["state"], job["steps"]["dog"]["variants"]["count"]) == ("done", 3)
    found = client.post("/api/models/dog/detect", data=(photos / "IMG_0003.png").read_bytes()).json
    assert [detection["variant"] for detection in found["detections"]] == ["black dog"]
    assert client.post("/api/models/dog/detect", data=b"<html>").status_code == 400

    run(client, kind="revise", model="dog", exclude=["black dog"])
    assert client.get("/api/models/dog").json["excluded"] == ["black dog"]
    job = run(client, kind="export", model="dog", format="yolo")
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"/api/jobs/{job['id']}/download").data))
    assert {"data.yaml", "credits.csv"} <= set(archive.namelist())
    assert run(client, kind="learn", concepts=["dog"], source=str(photos))["model"] == "dog-2"

    client = start(folders=())
    assert client.get("/api/models/dog/photo?file=IMG_0003.png").status_code == 400
    refused = client.post("/api/jobs", json={"kind": "export", "model": "dog", "format": "voc"})
    assert "may not read" in refused.json["error"]


def test_jobs_queue_cancel_and_survive_a_restart(start, photos, slow_start):
    client = start()
    for concept in ("dog", "cat", "cow"):
        client.post(
            "/api/jobs", json={"kind": "learn", "concepts": [concept], "source": str(photos)}
        )
    assert slow_start.wait(30)
    assert client.post("/api/jobs/1/cancel").json["state"] == "cancelled"
    client = start()
    assert [finished(client, k)["state"] for k in (1, 2, 3)] == ["cancelled", "done", "done"]
    assert client.get("/api/models").json["models"] == ["cat", "cow"]


def test_a_failed_job_says_why(start):
    assert "Wikimedia Commons" in run(start(), kind="learn", concepts=["dog"])["error"]


@pytest.mark.parametrize(
    "order",
    [
        [],
        {"kind": "learn"},
        {"kind": "learn", "concepts": "dog"},
        {"kind": "learn", "concepts": ["dog"], "source": "/"},
        {"kind": "learn", "concepts": ["dog"], "out": "elsewhere"},
        {"kind": "learn", "concepts": ["dog"], "examples": [{"upload": "../x"}]},
        {"kind": "learn", "concepts": ["x" * 10_000]},
        {"kind": "learn", "concepts": ["?"]},
        {"kind": "revise", "model": "../x"},
    ],
)
def test_bad_orders_are_refused(start, order):
    client = start()
    assert client.post("/api/jobs", json=order).status_code in (400, 404)
    assert client.get("/api/jobs").json == {"jobs": []}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Origin": "http://[bad"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(start, headers):
    assert start().get("/api/models", headers=headers).status_code == 403


def test_any_other_address_needs_the_token(start):
    assert token_for("127.0.0.1") is None
    client = start(token := token_for("0.0.0.0"))
    assert client.get("/api/models").status_code == client.get("/?token=wrong").status_code == 401
    for scheme, status in (("Bearer", 200), ("bearer", 200), ("Basic", 401)):
        headers = {"Authorization": f"{scheme} {token}"}
        assert client.get("/api/models", headers=headers).status_code == status
    client.get(f"/?token={token}")
    assert client.get("/api/models").status_code == 200


def test_a_workspace_has_one_server_at_a_time(start, tmp_path):
    client = start()
    job = run(client, kind="learn", concepts=["dog"])
    command = [sys.executable, "-m", "sightlore", "serve", "--workspace", tmp_path / "workspace"]
    second = subprocess.run([*command, "--port", "0"], capture_output=True, text=True, timeout=120)
    assert second.returncode == 1
    assert "Another Sightlore server is using the workspace" in second.stderr
    assert start().get("/api/jobs").json == {"jobs": [job]}
