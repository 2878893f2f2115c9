"""Progress with a time left: a bar on a terminal, a line now and then in a log."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 30
log = logging.getLogger(__name__)
tqdm.set_lock(threading.RLock())  # Its own starts a process to watch over it.


class _ToLog:
    def write(self, text: str) -> None:
        if text.strip():
            log.info(text.strip())

    def flush(self) -> None:
        pass


def progress(task: str, total: int, unit: str, done: int = 0) -> tqdm[Any]:
    """Silent for work that ends within moments, and where logging is not set to show progress."""
    options: dict[str, Any] = {"delay": 2}
    if not sys.stderr.isatty():
        options = {"file": _ToLog(), "mininterval": SECONDS_BETWEEN_LINES, "maxinterval": 1e9, "delay": 10}
    return tqdm(
        desc=task,
        total=total,
        initial=done,
        unit=unit,
        miniters=1,
        smoothing=0,
        bar_format="{desc}: {n_fmt}/{total_fmt} {unit}, {remaining} left{postfix}",
        disable=not log.isEnabledFor(logging.INFO),
        **options,
    )


def counting[T](items: Iterable[T], task: str, total: int, unit: str) -> Iterator[T]:
    with progress(task, total, unit) as bar:
        for item in items:
            yield item
            bar.update()
