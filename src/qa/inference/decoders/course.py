"""The RobustQA starter code's decoder, faults included, since published scores depend on them."""

from collections.abc import Sequence

import numpy as np

from qa.errors import UserError
from qa.text.window import Scored

TOP = 20


def course_span(scored: Sequence[Scored], max_tokens: int) -> tuple[int, int] | None:
    """The chosen span's first passage token and its length less one, if there is any candidate."""
    best, chosen = -np.inf, None
    for window, scores, per_span, _ in scored:
        if per_span:
            raise UserError("the course decoder needs start and end logits, and this head scores whole spans.")
        # The starter never lets an answer touch the last token of a window.
        logits = scores[: window.context_end - 1]
        starts, ends = (top[top >= window.context_start] for top in np.argsort(-logits, 0, "stable")[:TOP].T)
        extra = ends - starts[:, None]
        # `> 0` is its other fault: it rules out every answer of one token.
        sums = np.where((extra > 0) & (extra < max_tokens), logits[starts, :1] + logits[ends, 1], -np.inf)
        if sums.size and sums.max() > best:
            i, j = np.unravel_index(sums.argmax(), sums.shape)
            best = sums.max()
            chosen = int(starts[i]) - window.context_start + window.first_token, int(extra[i, j])
    return chosen
