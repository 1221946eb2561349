"""A queue of jobs that run one at a time, kept on disk so that a restart takes them up again."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from sightlore.common.errors import SightloreError
from sightlore.common.files import write_whole
from sightlore.common.locks import lock_or_refuse
from sightlore.concepts.json_views import Json
from sightlore.web import job_requests
from sightlore.web.job import Job, JobReporter
from sightlore.web.messages import failure_message
from sightlore.web.orders import check_order
from sightlore.web.progress import Stopped
from sightlore.web.review.improver import Improver
from sightlore.web.workspace import Missing, Workspace

ACTIVE = ("queued", "running")
KEPT = 50  # finished jobs, with their downloads


class Queue:
    """It holds the workspace's lock until it is closed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._folder = workspace, workspace.root / "jobs"
        self._held = ExitStack()
        refusal = (
            f"Another Sightlore server is using the workspace {workspace.root}. Stop it, or choose "
            "another --workspace."
        )
        self._held.enter_context(lock_or_refuse(workspace.root, refusal))
        stored = (Job(**json.loads(file.read_bytes())) for file in self._folder.glob("*.json"))
        self._jobs = {job.id: job for job in sorted(stored, key=lambda job: job.id)}
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._running: Job | None = None
        self.improver = Improver(workspace)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def close(self) -> None:
        """A running job stays marked as running, which the next start takes as unfinished."""
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._worker.join()
        self.improver.close()
        self._held.close()

    def all(self) -> list[Job]:
        with self._changed:
            return list(self._jobs.values())

    def get(self, number: int) -> Job:
        if job := self._jobs.get(number):
            return job
        raise Missing(f"There is no job {number}.")

    def download(self, job: Job) -> Path:
        return self.workspace.root / "exports" / str(job.id)

    def active(self) -> list[Job]:
        return [job for job in self.all() if job.state in ACTIVE]

    @contextmanager
    def naming(self, order: Json) -> Iterator[str]:
        """The name of the order's model. Nothing else can take a new one meanwhile."""
        with self._changed:
            words = order.get("concepts") or (order.get("teacher", ""), "small")
            wanted, reserved = " ".join(words), self._reserved()
            yield order["model"] if "model" in order else self.workspace.free_name(wanted, reserved)

    @contextmanager
    def released(self, model: str) -> Iterator[set[str]]:
        """No work touches `model` meanwhile. Gives the names that jobs have reserved."""
        with self.improver.paused(), self._changed:
            if model in self._reserved():
                raise SightloreError(f"A job is using {model}. Wait for it, or cancel it.")
            with self.improver.closed(model):
                yield self._reserved()

    def rename(self, model: str, new: str) -> None:
        for job in self.all():
            if job.model == model and (job.state == "done" or "model" in job.order):
                job.model = new
                job.order = job.order | ({"model": new} if "model" in job.order else {})
                self._set(job, job.state)

    def submit(self, given: object) -> Job:
        order = check_order(given, self.workspace)
        job_requests.prepare(order, order.get("model", ""), self.improver)
        with self.naming(order) as model:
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

    def _reserved(self) -> set[str]:
        """A cancelled job takes a moment to stop."""
        busy = [job for job in self.all() if job.state in ACTIVE or job is self._running]
        return {name for job in busy for name in (job.model, job.order.get("teacher", job.model))}

    def _should_stop(self, job: Job) -> bool:
        return job.state == "cancelled" or self._closing.is_set()

    def _work(self) -> None:
        while job := self._next():
            try:
                with self.improver.paused():
                    work = job_requests.prepare(job.order, job.model, self.improver)
                    reporter = JobReporter(job, self.workspace, partial(self._should_stop, job))
                    work(self.download(job), reporter)
            except Stopped:
                job.progress = None
                continue
            except Exception as error:
                job.error = failure_message(error, self.workspace)
            finally:
                self._running = None
            # On a full disk the job stays marked as running there, and the next start repeats it.
            with self._changed, suppress(OSError):
                self._set(job, "failed" if job.error else "done")

    def _next(self) -> Job | None:
        with self._changed:
            while not self._closing.is_set():
                if job := next((j for j in self._jobs.values() if j.state in ACTIVE), None):
                    job.state, self._running = "running", job
                    return job
                self._changed.wait()
        return None

    def _set(self, job: Job, state: str) -> None:
        job.state, job.progress = state, None
        write_whole({self._file(job): json.dumps(job.stored()).encode()})

    def _file(self, job: Job) -> Path:
        return self._folder / f"{job.id}.json"
