"""Every candidate answer to one question, across all its windows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qa.text.boundaries import whole_words
from qa.text.window import Ints, Scored

Table = NDArray[np.float64]  # [s, n] is about the span of n + 1 tokens that starts at passage token s.
Place = tuple[int, int]  # An s and an n.
# Repeats are looked for among this many of the likeliest spans, down to this share of the best one's probability.
POOLED, NEGLIGIBLE = 100, 1e-5


class Spans(NamedTuple):
    scores: Table  # Each span's best score over the windows that hold it; -inf for no candidate.
    null: float
    offsets: Ints  # (passage tokens, 2)
    context: str

    def characters(self, place: Place) -> tuple[int, int]:
        first, extra = place
        return int(self.offsets[first, 0]), int(self.offsets[first + extra, 1])

    def wording(self, place: Place) -> str:
        """Spans that differ only in letter case and spacing are one answer."""
        return " ".join(self.context[slice(*self.characters(place))].casefold().split())

    def repeats(self, weights: Table) -> dict[str, list[Place]]:
        """The likely places of each wording, likeliest first. The greatest of `weights` is 1."""
        likely = np.flatnonzero(weights > NEGLIGIBLE)
        if len(likely) > POOLED:
            likely = np.sort(likely[np.argpartition(weights.ravel()[likely], -POOLED)[-POOLED:]])
        places: dict[str, list[Place]] = {}
        for index in likely[np.argsort(-weights.ravel()[likely], kind="stable")].tolist():
            place = divmod(index, weights.shape[1])
            places.setdefault(self.wording(place), []).append(place)
        return places


def gather_spans(scored: Sequence[Scored], context: str, max_tokens: int, practical: bool) -> Spans:
    """By the published rule, or the practical one: whole words, each scoring its lead over its window's null."""
    last = scored[-1].window
    tokens = last.first_token + len(last.offsets)
    table, offsets = np.full((tokens, max_tokens), -np.inf), np.zeros((tokens, 2), np.int32)
    nulls = []
    for window, scores, per_span, _ in scored:
        nulls.append(float(scores[0, 0]) + (0 if per_span else float(scores[0, 1])))
        if not len(window.offsets):
            continue
        inside = scores[window.context_start : window.context_end].astype(np.float64)
        # An answer neither starts nor ends on whitespace, nor runs past its window.
        barred = np.where(window.offsets[:, 0] < window.offsets[:, 1], 0, -np.inf)
        if per_span:
            own = inside[:, :max_tokens] + barred[:, None]
            own += _following(barred, own.shape[1])
        else:
            own = (inside[:, 0] + barred)[:, None] + _following(inside[:, 1] + barred, max_tokens)
        rows = slice(window.first_token, window.first_token + len(inside))
        offsets[rows] = window.offsets
        if practical:
            offsets[rows], words = whole_words(window.offsets, context)
            so_far = np.cumsum(words)
            own = np.where(_following(so_far, own.shape[1]) > (so_far - words)[:, None], own - nulls[-1], -np.inf)
        target = table[rows, : own.shape[1]]
        np.maximum(target, own, out=target)
    return Spans(table, 0.0 if practical else min(nulls), offsets, context)


def _following(values: NDArray[Any], count: int) -> Table:
    """[s, n] = values[s + n], or -inf past the end."""
    return sliding_window_view(np.concatenate([values, np.full(count - 1, -np.inf)]), count)
