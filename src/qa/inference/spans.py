"""Every candidate answer to one question, across all its windows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qa.text.window import Ints, Scored

Table = NDArray[np.float64]  # [s, n] is about the span of n + 1 tokens that starts at passage token s.


class Spans(NamedTuple):
    scores: Table  # Each span's best score over the windows that hold it; -inf for no candidate.
    null: float
    offsets: Ints  # (passage tokens, 2)

    def characters(self, first: int, extra: int) -> tuple[int, int]:
        return int(self.offsets[first, 0]), int(self.offsets[first + extra, 1])


def gather_spans(scored: Sequence[Scored], max_tokens: int) -> Spans:
    last = scored[-1].window
    tokens = last.first_token + len(last.offsets)
    table, offsets = np.full((tokens, max_tokens), -np.inf), np.zeros((tokens, 2), np.int32)
    null = np.inf
    for window, scores, per_span, _ in scored:
        null = min(null, float(scores[0, 0]) + (0 if per_span else float(scores[0, 1])))
        if not len(window.offsets):
            continue
        context = scores[window.context_start : window.context_end].astype(np.float64)
        # An answer neither starts nor ends on whitespace, nor runs past its window.
        barred = np.where(window.offsets[:, 0] < window.offsets[:, 1], 0, -np.inf)
        if per_span:
            own = context[:, :max_tokens] + barred[:, None]
            own += _following(barred, own.shape[1])
        else:
            own = (context[:, 0] + barred)[:, None] + _following(context[:, 1] + barred, max_tokens)
        rows = slice(window.first_token, window.first_token + len(context))
        target = table[rows, : own.shape[1]]
        np.maximum(target, own, out=target)
        offsets[rows] = window.offsets
    return Spans(table, null, offsets)


def _following(values: Table, count: int) -> Table:
    """[s, n] = values[s + n], or -inf past the end."""
    return sliding_window_view(np.concatenate([values, np.full(count - 1, -np.inf)]), count)
