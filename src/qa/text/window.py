"""A question with one piece of its passage, as token ids."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]


class Window(NamedTuple):
    """Positions count tokens from the window's start. Ranges exclude their end; labels include it."""

    example: int  # Its row among the examples.
    question_start: int
    question_end: int
    context_start: int
    context_end: int
    first_token: int  # Where this piece begins among the whole passage's tokens.
    segment: int  # The segment id from the context on.
    start: int  # The label; (0, 0) where the window lacks the whole answer.
    end: int
    input_ids: Ints
    offsets: Ints  # (context tokens, 2) characters in the passage; empty for a token of whitespace.


class Scored(NamedTuple):
    """A window with a model's output for it."""

    window: Window
    # (tokens, 2) start and end logits; or with `per_span`, (tokens, N) by start and length, null at [0, 0].
    scores: Floats
    per_span: bool = False
    gate: Sequence[float] = ()


def by_question(scored: Iterable[Scored]) -> Iterator[list[Scored]]:
    for _, own in groupby(scored, key=lambda item: item.window.example):
        yield list(own)
