"""Run what `qa export` wrote, through OpenVINO, with a window in flight on every core."""

import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from qa.errors import UserError
from qa.files import atomic_files, digest
from qa.hardware import usable_cores
from qa.inference.backend import Backend
from qa.inference.backends.convolutions import convolve, multiplies_slowly
from qa.inference.backends.library import core, openvino
from qa.text.window import Ints, Scored, Window

GRAPH, WEIGHTS = "model.xml", "model.bin"
WAITING = 4  # Windows queued for each core, so that none idles while answers are decoded.


def open_exported(folder: Path, shape: dict[str, Any], device: Any, precision: str) -> Backend:
    if device is not None and str(device) != "cpu":
        raise UserError(f"device: {folder} was exported for a CPU. For {device!r}, load the model that it came from.")
    try:
        return Backend(Runner(folder / GRAPH, precision, _cache(folder)), shape["longest"])
    except (RuntimeError, OSError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise UserError(f"{folder}: its {GRAPH} or {WEIGHTS} is missing or damaged: {cause}") from None


def inputs(window: Window) -> Ints:
    """(2, tokens): the ids and the segments."""
    segments = (np.arange(len(window.input_ids)) >= window.context_start) * window.segment
    return np.stack([window.input_ids, segments], dtype=np.int32)


class Runner:
    def __init__(self, model: Any, precision: str = "auto", cache: str = "") -> None:
        cores = usable_cores()
        options: dict[str, Any] = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores, "ENABLE_CPU_PINNING": False}
        # What is not int8 runs in fp32 on every CPU, so that the export's check holds on another.
        options |= {"INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32", "CACHE_DIR": cache}
        self.compiled = core.compile_model(_for_this_cpu(model, cache), "CPU", options)
        self.most = WAITING * cores
        self.idle: list[Any] = []

    def __call__(self, windows: Iterable[Window]) -> Iterator[Scored]:
        """Lazy, and in order."""
        running: deque[tuple[Window, Any]] = deque()
        for window in windows:
            request = self.idle.pop() if self.idle else self.compiled.create_infer_request()
            request.start_async([inputs(window)])
            running.append((window, request))
            if len(running) >= self.most:
                yield self._finish(*running.popleft())
        while running:
            yield self._finish(*running.popleft())

    def _finish(self, window: Window, request: Any) -> Scored:
        request.wait()
        scores = request.get_output_tensor().data.copy()
        self.idle.append(request)
        return Scored(window, scores)


def _for_this_cpu(model: Any, cache: str) -> Any:
    """A graph or its path. A changed one is kept in `cache`, since OpenVINO finds what it compiled sooner by path."""
    if cache and all(Path(cache, name).exists() for name in (GRAPH, WEIGHTS)):
        return Path(cache, GRAPH)
    if not multiplies_slowly():
        return model
    if not convolve(graph := core.read_model(model) if isinstance(model, Path) else model.clone()):
        return model
    if cache:
        with suppress(OSError, RuntimeError):
            with atomic_files(cache) as scratch:
                openvino.save_model(graph, scratch / GRAPH, compress_to_fp16=False)
            return Path(cache, GRAPH)
    return graph


def _cache(folder: Path) -> str:
    """Compiling takes longer than all the rest of a start. A folder keeps one compiled model for each kind of CPU."""
    files = [(folder / name).stat() for name in (GRAPH, WEIGHTS)]
    cpu = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    home = user_cache_path("robust-qa") / "compiled" / digest([str(folder.resolve()), cpu])
    own = home / digest([openvino.__version__, [(file.st_size, file.st_ctime_ns) for file in files]])
    with suppress(OSError):
        own.mkdir(parents=True, exist_ok=True)
        for older in set(home.iterdir()) - {own}:
            shutil.rmtree(older, ignore_errors=True)
        return str(own)
    return ""
