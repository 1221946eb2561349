"""ONNX Runtime sessions, on a GPU where there is one."""

import os
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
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


RUNTIMES = {
    "cpu": Runtime("CPUExecutionProvider", quantised=True),
    "cpu-float": Runtime("CPUExecutionProvider", quantised=False),
    "cuda": Runtime("CUDAExecutionProvider", quantised=False),
}
CPU, CPU_FLOAT, CUDA = RUNTIMES.values()


class OnnxModel:
    """A graph that is built once and cached, with a session for each way of sharing the cores."""

    def __init__(self, build: Callable[[bool], bytes], reporter: Reporter) -> None:
        self._build, self._reporter, self._runtime = build, reporter, choose_runtime(reporter)
        self._sessions: dict[int, Any] = {}
        self._lock = threading.Lock()
        self.precision = "int8" if self._runtime.quantised else "float"

    def session(self, key: str, streams: int) -> Any:
        threads = max(1, core_count() // streams)
        with self._lock:
            if threads not in self._sessions:
                graph = Cache("graphs").get_or_make(key, self._prepare)
                self._sessions[threads] = open_session(graph, self._runtime, threads)
        return self._sessions[threads]

    def _prepare(self) -> bytes:
        self._reporter.note("Preparing the encoder, once.")
        return self._build(self._runtime.quantised)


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
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=[runtime.provider])
    session._model_bytes = None  # the wrapper would hold a second copy of the weights for life
    return session


def _cuda_works() -> bool:
    """The GPU build lists CUDA even with no device, and then falls back to the CPU unasked."""
    onnxruntime = _onnxruntime()
    if CUDA.provider not in onnxruntime.get_available_providers():
        return False
    from sightlore.concepts.encoders.onnx_graph import Graph

    onnxruntime.preload_dlls()
    graph = Graph(quantised=False)
    probe = graph.serialise({"y": (graph.op("Relu", graph.input("x", "float32", [1])), [1])})
    return CUDA.provider in open_session(probe, CUDA, 1).get_providers()


def _onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module
