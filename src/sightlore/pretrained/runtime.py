"""ONNX Runtime sessions, on a GPU where there is one."""

import os
import shutil
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from sightlore.common.cache import Cache
from sightlore.common.errors import SightloreError
from sightlore.common.parallel import core_count
from sightlore.common.reporting import Reporter


@dataclass(frozen=True)
class Runtime:
    provider: str
    quantised: bool


Run = Callable[[Mapping[str, Any]], Mapping[str, Any]]  # a network's inputs to its outputs

RUNTIMES = {
    "cpu": Runtime("CPUExecutionProvider", quantised=True),
    "cpu-float": Runtime("CPUExecutionProvider", quantised=False),
    "cuda": Runtime("CUDAExecutionProvider", quantised=False),
}
CPU, CPU_FLOAT, CUDA = RUNTIMES.values()


# By graph, runtime and threads, so that encoders that differ only in name or speed share weights.
_SESSIONS: dict[tuple[str, Runtime, int], Any] = {}
_LOCK = threading.Lock()


class OnnxModel:
    """A graph that is built once and cached, with a session for each way of sharing the cores."""

    def __init__(
        self, name: str, build: Callable[[bool, Reporter], bytes], runtime: Runtime
    ) -> None:
        """`name` changes whenever the graph does. `build` is told whether to quantise."""
        self._name, self._build, self._runtime = name, build, runtime
        self.key = self._key(runtime.quantised)

    def graph(self, quantised: bool, reporter: Reporter) -> bytes:
        def build() -> bytes:
            reporter.note("Preparing the encoder, once.")
            return self._build(quantised, reporter)

        return Cache("graphs-2").get_or_make(self._key(quantised), build)

    def session(self, streams: int, reporter: Reporter) -> Any:
        graph = partial(self.graph, self._runtime.quantised, reporter)
        return _shared_session(self.key, graph, self._runtime, max(1, core_count() // streams))

    def runner(self, streams: int) -> Run:
        def run(inputs: Mapping[str, Any]) -> dict[str, Any]:
            session = self.session(streams, Reporter(quiet=True))
            names = [output.name for output in session.get_outputs()]
            return dict(zip(names, session.run(names, inputs), strict=True))

        return run

    def _key(self, quantised: bool) -> str:
        return f"{self._name}-{'int8' if quantised else 'float'}"


def _shared_session(key: str, graph: Callable[[], bytes], runtime: Runtime, threads: int) -> Any:
    if (session := _SESSIONS.get(place := (key, runtime, threads))) is not None:
        return session
    with _LOCK:
        if place not in _SESSIONS:
            _SESSIONS[place] = open_session(graph(), runtime, threads)
    return _SESSIONS[place]


def choose_runtime(reporter: Reporter) -> Runtime:
    name = os.environ.get("SIGHTLORE_RUNTIME")
    if name and name not in RUNTIMES:
        raise SightloreError(f"SIGHTLORE_RUNTIME is {name!r}. Use one of {', '.join(RUNTIMES)}.")
    if name and RUNTIMES[name] != CUDA:
        return RUNTIMES[name]
    if _cuda_works():
        return CUDA
    remedy = "install onnxruntime-gpu[cuda,cudnn] in place of onnxruntime"
    if name:
        raise SightloreError(f"CUDA is not available. Unset SIGHTLORE_RUNTIME, or {remedy}.")
    if shutil.which("nvidia-smi"):
        reporter.note(f"Running on the CPU. To use an NVIDIA GPU, {remedy}.")
    return CPU


def open_session(graph: bytes, runtime: Runtime, threads: int) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=[runtime.provider])
    session._model_bytes = None  # the wrapper would hold a second copy of the weights for life
    return session


def _cuda_works() -> bool:
    """The GPU build lists CUDA even with no device, and then falls back to the CPU unasked."""
    onnxruntime = import_onnxruntime()
    if CUDA.provider not in onnxruntime.get_available_providers():
        return False
    from sightlore.pretrained.onnx_graph import Graph

    onnxruntime.preload_dlls()
    graph = Graph(quantised=False)
    probe = graph.serialise({"y": (graph.op("Relu", graph.input("x", "float32", [1])), [1])})
    return CUDA.provider in open_session(probe, CUDA, 1).get_providers()


def import_onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module
