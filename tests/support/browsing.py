"""The app on a loopback port, and a browser's ways of using its editor."""

import socket
import threading

from waitress import wasyncore

from sightlore.web.app import create_app
from sightlore.web.connections import create_patient_server
from sightlore.web.jobs import Queue
from sightlore.web.workspace import Workspace

MARKUP = "<img src=x onerror=window.ran=1>"
_ON_SCREEN = """([x, y]) => {
  const stage = Konva.stages.at(-1), frame = stage.container().getBoundingClientRect();
  const point = stage.getAbsoluteTransform().point({x, y});
  return [frame.left + point.x, frame.top + point.y];
}"""


class Server:
    """It keeps its port through a restart."""

    def __init__(self, root):
        self.root, self.port, self.running = root, 0, False
        self.folders, self.puzzles = [], []

    def start(self):
        workspace = Workspace(self.root, self.folders, "owlvit")
        self._queue = Queue(workspace)
        app = create_app(workspace, self._queue, None, self.puzzles)
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self._sockets = listener.getsockname()[1], {}
        self.address, self.client = f"http://127.0.0.1:{self.port}/", app.test_client()
        self._server = create_patient_server(app, sockets=[listener], map=self._sockets)
        self.running, self._thread = True, threading.Thread(target=self._loop, daemon=True)
        self._thread.start()
        return self

    def stop(self):
        if self.running:
            self.running = False
            self._thread.join()
            self._server.task_dispatcher.shutdown()
            wasyncore.close_all(self._sockets)
            self._queue.close()

    def _loop(self):
        while self.running:
            wasyncore.loop(timeout=0.05, map=self._sockets, count=1)


def on_screen(page, point):
    """Where a pixel of the editor's photo is."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate(_ON_SCREEN, list(point))


def click(page, point):
    page.mouse.click(*on_screen(page, point))


def drag(page, start, end):
    start, end = on_screen(page, start), on_screen(page, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def touch(page, *moments):
    """Each moment has the fingers' places on the screen. Chromium only."""
    device = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, points in zip(kinds, [*moments, []], strict=True):
        fingers = [{"x": x, "y": y, "id": k} for k, (x, y) in enumerate(points)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
