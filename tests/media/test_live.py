import socket
import threading
import time
from itertools import count

import cv2
import numpy as np
import pytest
from clips import as_camera, record, scene, serving
from notes import Notes

from sightlore import SightloreError
from sightlore.media import live
from sightlore.media.live import LiveSource


def frames_of(name, notes=None, per_second=0):
    return LiveSource.named_by(name).frames(per_second, notes or Notes())


class Camera:
    """In OpenCV's place. It gives a frame each time that the test lets it, and then fails."""

    def __init__(self, frames):
        self.left, self.allowed, self.asked = frames, threading.Semaphore(1), threading.Semaphore(0)
        self.released = False

    def isOpened(self):
        return True

    def get(self, _):
        return 0

    def read(self):
        if not self.left:
            return False, None
        self.asked.release()
        self.allowed.acquire()
        self.left -= 1
        return True, np.full((8, 8, 3), (255, 0, 0), np.uint8)

    def release(self):
        self.released = True


def test_a_slow_reader_gets_the_newest_frame(monkeypatch):
    camera, opened, notes = Camera(12), [], Notes()
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: opened.append(number) or camera)
    frames = frames_of("camera:3", notes)
    first = next(frames)
    assert (opened, first.number, first.image.getpixel((0, 0))) == ([3], 0, (0, 0, 255))
    camera.allowed.release(10)
    for _ in range(12):
        assert camera.asked.acquire(timeout=10)
    assert next(frames).number == 10
    camera.allowed.release()
    assert ([frame.number for frame in frames], camera.released) == ([11], True)
    assert notes.notes == ["camera:3 has ended. Of its 12 frames, 3 were looked at."]


def test_a_stream_is_read_until_it_is_closed():
    hung_up = threading.Event()

    def parts():
        try:
            yield from as_camera((scene(0) for _ in count()), 100)
        finally:
            hung_up.set()

    with serving(parts) as host:
        frames = frames_of(f"http://{host}/video", per_second=10)
        taken = [next(frames) for _ in range(4)]
        frames.close()
    assert taken[3].seconds > 0.1 and taken[3].image.getpixel((15, 25))[2] > 240
    assert hung_up.wait(10)


def test_a_recording_at_an_address_loses_no_frames(tmp_path):
    content = record(tmp_path / "a.mkv", (scene(k / 20) for k in range(30))).read_bytes()
    with serving(lambda: [content], "video/x-matroska") as host:
        numbers = [time.sleep(0.005) or f.number for f in frames_of(f"http://{host}/a.mkv")]
    assert numbers == list(range(30))


def test_a_stream_that_falls_silent_is_an_error(monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 1.0)
    done = threading.Event()

    def parts():
        yield from as_camera([scene(0)] * 150, 1000)
        done.wait(20)

    with serving(parts) as host, pytest.raises(SightloreError, match="sent nothing for 1 s"):
        list(frames_of(f"http://{host}/"))
    done.set()


def test_a_closed_port_is_named_without_its_password(capfd):
    with socket.socket() as closed, pytest.raises(SightloreError) as error:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        next(frames_of(f"rtsp://admin:secret@{host}/door?token=secret"))
    assert f"Cannot open rtsp://{host}/door." in str(error.value)
    assert "secret" not in str(error.value) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("/dev/video2", "camera:2"),
        ("RTSP://a:p@ss@cam.test:554/1", "rtsp://cam.test:554/1"),
        ("rtsp://a:p/s?s#@cam.test/1", "rtsp://…"),
        ("http://cam.test/v?user=a@b.test&pwd=x", "http://…"),
        ("http://a:b@cam.test/v?pwd=x", "http://cam.test/v"),
        ("camera", "None"),
        ("photos/camera:0", "None"),
        ("C://photos", "None"),
    ],
)
def test_names(given, shown):
    assert str(LiveSource.named_by(given)) == shown


def test_other_protocols_are_refused():
    with pytest.raises(SightloreError, match="Cannot read concat:// addresses"):
        LiveSource.named_by("concat://a")
