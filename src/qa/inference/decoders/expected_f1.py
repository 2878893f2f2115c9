"""Each span's expected token-overlap F1, exactly, in O(tokens x length^2)."""

import numpy as np

from qa.inference.decoders.highest import Highest, Order, descending
from qa.inference.spans import Table


class ExpectedF1(Highest):
    def __iter__(self) -> Order:
        # Rounded, or the running sums' error would decide ties, which the study gives to the last span.
        gains = np.log(np.maximum(expected_f1(self.weights), np.finfo(float).tiny)).round(10)
        # On the scale of the scores, so that one threshold rule serves every decoder.
        merit = self.spans.scores.max() + self.temperature * (gains - np.log(self.weights.max()))
        return descending(np.where(self.spans.scores > -np.inf, merit, -np.inf), ties=-1)


def expected_f1(q: Table) -> Table:
    """Given the probability that each span is the truth, return each span's expected F1.

    Overlap is a sum over tokens, so the four nested loops of the definition become two running
    sums around one matrix product. Entries for spans that run past the end mean nothing.
    """
    tokens, longest = q.shape
    lengths = np.arange(1, longest + 1)
    # covered[t, m]: the probability that the truth has m + 1 tokens, and token t is one of them.
    covered = np.cumsum(q, axis=0)
    for m, length in enumerate(lengths[lengths < tokens]):
        covered[length:, m] -= covered[:-length, m].copy()
    # gain[t, n]: what token t adds to the expected F1 of a prediction of n + 1 tokens.
    gain = covered @ (2 / (lengths[:, None] + lengths))
    result = np.cumsum(gain[::-1], axis=0)[::-1]
    for n, length in enumerate(lengths[lengths < tokens]):
        result[:-length, n] -= result[length:, n].copy()
    return result
