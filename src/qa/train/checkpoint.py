"""One file that holds all of a run's state, and when to write it."""

import json
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from qa.errors import UserError
from qa.files import atomic, writing

State = dict[str, dict[str, Tensor]]


class Stopped(UserError):
    """The job was told to stop."""


class Checkpoint:
    """It lies in the store entry of its run, so other settings can never resume it."""

    def __init__(self, path: Path, minutes: float) -> None:
        self.path, self.seconds = path, 60 * minutes
        self.last = time.monotonic()
        self.told_to_stop = False

    @property
    def due(self) -> bool:
        return time.monotonic() - self.last >= self.seconds

    def save(self, state: State, record: dict[str, Any]) -> None:
        tensors = {f"{part}:{name}": tensor for part, own in state.items() for name, tensor in own.items()}
        with writing(self.path), atomic(self.path) as scratch:
            save_file(tensors, scratch, {"record": json.dumps(record)})
        self.last = time.monotonic()

    def load(self) -> tuple[State, dict[str, Any]] | None:
        if not self.path.exists():
            return None
        state: State = {}
        with safe_open(self.path, "pt") as file:
            for key in file.keys():  # noqa: SIM118 - not a dict
                part, _, name = key.partition(":")
                state.setdefault(part, {})[name] = file.get_tensor(key)
            return state, json.loads(file.metadata()["record"])

    def poll(self) -> None:
        if self.told_to_stop:
            raise Stopped("Stopped. Run the same command to resume from the checkpoint.")

    def catching_signals(self) -> AbstractContextManager[None]:
        """Put off SIGTERM and Ctrl-C until the next `poll`, where the state is whole."""
        return on_stop_signals(lambda: setattr(self, "told_to_stop", True))


@contextmanager
def on_stop_signals(action: Callable[[], None]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda *_: action()) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
