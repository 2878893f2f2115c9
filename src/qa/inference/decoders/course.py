"""The RobustQA starter code's decoder, faults included, since published scores depend on them."""

import numpy as np

from qa.errors import UserError
from qa.inference.decoders.highest import Highest, Order

TOP = 20


class Course(Highest):
    stand_in = "empty"

    def __iter__(self) -> Order:
        chosen, longest = [], self.weights.shape[1]
        for window, scores, per_span, _ in self.scored:
            if per_span:
                raise UserError("the course decoder needs start and end logits, and this head scores whole spans.")
            # The starter never lets an answer touch the last token of a window.
            logits = scores[: window.context_end - 1]
            starts, ends = (top[top >= window.context_start] for top in np.argsort(-logits, 0, "stable")[:TOP].T)
            extra = ends - starts[:, None]
            # `> 0` is its other fault: it rules out every answer of one token.
            sums = np.where((extra > 0) & (extra < longest), logits[starts, :1] + logits[ends, 1], -np.inf)
            if sums.max(initial=-np.inf) > -np.inf:
                i, j = np.unravel_index(sums.argmax(), sums.shape)
                first = int(starts[i]) - window.context_start + window.first_token
                chosen.append(((first, int(extra[i, j])), float(sums[i, j])))
        return iter(sorted(chosen, key=lambda choice: -choice[1])[:1])
