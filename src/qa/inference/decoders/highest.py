"""The span with the highest score. Every other decoder extends this one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qa.inference.spans import Place, Spans, Table
from qa.text.window import Scored

Order = Iterator[tuple[Place, float]]  # Spans, best first, each with the merit that null's score is held against.


@dataclass
class Highest:
    scored: Sequence[Scored]
    spans: Spans
    weights: Table  # Proportional to each span's probability.
    temperature: float
    # Set by a decoder that copies published code: what that says when it finds no span. Such a decoder never
    # abstains, and always follows the published rule.
    stand_in = ""

    def __iter__(self) -> Order:
        return descending(self.spans.scores)


def descending(merit: Table, ties: int = 1) -> Order:
    """Lazily, since sorting every span of a long passage would cost more than the model did."""
    flat, ceiling, wanted = merit.ravel(), np.inf, 1
    while ceiling > -np.inf:
        floor = flat.max() if wanted == 1 else np.partition(flat, -min(wanted, flat.size))[-min(wanted, flat.size)]
        found = np.flatnonzero((flat >= floor) & (flat < ceiling) & (flat > -np.inf))[::ties]
        for index in found[np.argsort(-flat[found], kind="stable")].tolist():
            yield divmod(index, merit.shape[1]), float(flat[index])
        ceiling, wanted = (floor if wanted < flat.size else -np.inf), wanted * 64
