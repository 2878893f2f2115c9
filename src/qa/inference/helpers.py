"""Decode in helper processes, once decoding is what keeps a fast model waiting."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import batched
from time import perf_counter
from typing import Any

lazy from joblib.externals.loky import get_reusable_executor

from qa.hardware import usable_cores

# Helpers take a moment to start, and pay only where the work is a fair part of the whole.
LEAST_SECONDS, LEAST_SHARE = 0.25, 0.2
FEWEST_HELPERS, MOST_HELPERS = 2, 6
CHUNK = 128
IDLE_SECONDS = 30


def starmap[T](function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> Iterator[T]:
    """Like `itertools.starmap`: lazy, and in order. With helpers it reads some thousand calls ahead."""
    remaining, began, busy, helpers = iter(calls), perf_counter(), 0.0, None
    for arguments in remaining:
        start = perf_counter()
        result = function(*arguments)
        busy += (now := perf_counter()) - start
        yield result
        if helpers is None and busy > max(LEAST_SECONDS, LEAST_SHARE * (now - began)):
            helpers = min(usable_cores() - 1, MOST_HELPERS)
            if helpers >= FEWEST_HELPERS:
                yield from _helped(function, remaining, helpers)


def _helped[T](function: Callable[..., T], calls: Iterator[Sequence[Any]], helpers: int) -> Iterator[T]:
    # Unlike multiprocessing's, loky's processes neither fork CUDA nor run the user's script again.
    pool = get_reusable_executor(helpers, timeout=IDLE_SECONDS, env={"OMP_NUM_THREADS": "1"})
    waiting: deque[Future[list[T]]] = deque()
    for chunk in batched(calls, CHUNK):  # noqa: B911 - the last may be short
        waiting.append(pool.submit(_each, function, chunk))
        if len(waiting) > 4 * helpers:
            yield from waiting.popleft().result()
    for future in waiting:
        yield from future.result()


def _each[T](function: Callable[..., T], calls: Iterable[Sequence[Any]]) -> list[T]:
    return [function(*arguments) for arguments in calls]
