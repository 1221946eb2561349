"""Clips of moving blocks, as files and as streams on loopback."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from blocks import KINDS

WIDTH, HEIGHT = 320, 160
# The kind, the second at which it enters, its place then, and its pixels a second.
TRAFFIC = [
    ("dog", 0.0, (0, 10), (120, 0)),
    ("dog", 0.0, (290, 60), (-120, 0)),
    ("cat", 0.5, (0, 115), (150, 0)),
    ("dog", 1.2, (0, 10), (120, 0)),
    ("cat", 3.0, (290, 115), (-100, -10)),
]


def scene(seconds, things=TRAFFIC):
    """RGB. Each block has a shade of its own, by which the toy encoder tells them apart."""
    pixels = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
    for k, (kind, start, place, speed) in enumerate(things):
        x, y = (np.array(place) + np.array(speed) * (seconds - start)).round().astype(int)
        if seconds >= start and 0 <= x <= WIDTH - 30:
            pixels[y : y + 36, x : x + 30] = (KINDS.index(kind) * 60, k, 255)
    return pixels


def record(path, frames, rate=20):
    frames = list(frames)
    codec, size = cv2.VideoWriter.fourcc(*"FFV1"), frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, rate, size)
    for pixels in frames:
        writer.write(np.ascontiguousarray(pixels[..., ::-1]))
    writer.release()
    return path


def traffic(path):
    return record(path, (scene(k / 20) for k in range(100)))


@contextmanager
def serving(parts, kind="multipart/x-mixed-replace;boundary=frame"):
    """`parts` is called for each request. It gives the host and port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            with suppress(OSError):
                for part in parts():
                    self.wfile.write(part)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def as_camera(frames, rate):
    """Motion JPEG, as a network camera sends it, in real time."""
    start = time.monotonic()
    for k, pixels in enumerate(frames):
        time.sleep(max(0, start + k / rate - time.monotonic()))
        jpeg = cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        yield head.encode() + jpeg + b"\r\n"
