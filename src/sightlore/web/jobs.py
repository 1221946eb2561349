"""A queue of jobs that run one at a time, kept on disk so that a restart takes them up again."""

import json
import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeVar

from sightlore.common.errors import SightloreError
from sightlore.common.files import write_whole
from sightlore.common.locks import lock_or_refuse
from sightlore.common.reporting import Reporter
from sightlore.concepts.json_views import Json
from sightlore.web import job_requests
from sightlore.web.workspace import Missing, Workspace

T = TypeVar("T")
ACTIVE = ("queued", "running")
PHRASES_SHOWN = 60
NOTES_SHOWN = 20
KEPT = 50  # finished jobs, with their downloads


@dataclass
class Job:
    id: int
    order: Json
    model: str
    state: str = "queued"  # then running, and done, failed or cancelled
    error: str = ""
    notes: list[str] = field(default_factory=list)
    progress: Json | None = None
    steps: dict[str, Json] = field(default_factory=dict)  # by concept, then by step


class _Stopped(BaseException):
    """Like KeyboardInterrupt, it passes through code that handles ordinary failures."""


class _JobReporter(Reporter):
    def __init__(self, job: Job, closing: threading.Event) -> None:
        super().__init__()
        self._job, self._closing = job, closing

    def check(self) -> None:
        if self._job.state == "cancelled" or self._closing.is_set():
            raise _Stopped

    def note(self, message: str) -> None:
        self._job.notes = [*self._job.notes[1 - NOTES_SHOWN :], message]

    def announce(self, concept: str, step: str, phrases: Sequence[str]) -> None:
        self.check()
        earlier = {} if step == "phrases" else self._job.steps.get(concept, {})
        result = {"count": len(phrases), "first": phrases[:PHRASES_SHOWN]}
        self._job.steps = self._job.steps | {concept: earlier | {step: result}}

    def track(self, items: Iterable[T], label: str, total: int) -> Iterator[T]:
        start = time.monotonic()
        for done, item in enumerate(items):
            self.check()
            left = round((time.monotonic() - start) / done * (total - done)) if done else None
            self._job.progress = {
                "label": label,
                "done": done,
                "total": total,
                "seconds_left": left,
            }
            yield item


class Queue:
    """It holds the workspace's lock until it is closed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._folder = workspace, workspace.root / "jobs"
        self._held = ExitStack()
        refusal = (
            f"Another Sightlore server is using the workspace {workspace.root}. Stop it, or choose "
            "another --workspace."
        )
        self._held.enter_context(lock_or_refuse(workspace.root, refusal))
        stored = (Job(**json.loads(file.read_bytes())) for file in self._folder.glob("*.json"))
        self._jobs = {job.id: job for job in sorted(stored, key=lambda job: job.id)}
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        """A running job stays marked as running, which the next start takes as unfinished."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._worker.join()
        self._held.close()

    def all(self) -> list[Job]:
        with self._changed:
            return list(self._jobs.values())

    def get(self, number: int) -> Job:
        if job := self._jobs.get(number):
            return job
        raise Missing(f"There is no job {number}.")

    def download(self, job: Job) -> Path:
        return self._workspace.root / "exports" / str(job.id)

    def submit(self, given: object) -> Job:
        order = job_requests.check_form(given)
        with self._changed:
            reserved = {job.model for job in self._jobs.values() if job.state in ACTIVE}
            wanted = " ".join(order.get("concepts", ()))
            model = (
                order["model"] if "model" in order else self._workspace.free_name(wanted, reserved)
            )
            job_requests.prepare(order, model, self._workspace)
            job = Job(max(self._jobs, default=0) + 1, order, model)
            self._set(job, "queued")
            self._jobs[job.id] = job
            for old in [j for j in self._jobs.values() if j.state not in ACTIVE][:-KEPT]:
                self.download(old).unlink(missing_ok=True)
                self._file(self._jobs.pop(old.id)).unlink()
            self._changed.notify()
        return job

    def cancel(self, job: Job) -> None:
        with self._changed:
            if job.state in ACTIVE:
                self._set(job, "cancelled")

    def _work(self) -> None:
        while job := self._next():
            try:
                work = job_requests.prepare(job.order, job.model, self._workspace)
                work(self.download(job), _JobReporter(job, self._closing))
            except _Stopped:
                continue
            except (SightloreError, OSError) as error:
                job.error = str(error)
            except Exception as error:
                logging.getLogger("sightlore").exception("Job %d failed", job.id)
                job.error = f"Sightlore failed ({error!r}). The server's log has the details."
            # On a full disk the job stays marked as running there, and the next start repeats it.
            with self._changed, suppress(OSError):
                self._set(job, "failed" if job.error else "done")

    def _next(self) -> Job | None:
        with self._changed:
            while not self._closing.is_set():
                if job := next((j for j in self._jobs.values() if j.state in ACTIVE), None):
                    job.state = "running"
                    return job
                self._changed.wait()
        return None

    def _set(self, job: Job, state: str) -> None:
        job.state, job.progress = state, None
        write_whole({self._file(job): json.dumps(asdict(job)).encode()})

    def _file(self, job: Job) -> Path:
        return self._folder / f"{job.id}.json"
