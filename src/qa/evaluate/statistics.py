"""Intervals that count both kinds of luck: which passages were drawn, and which seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

RESAMPLES = 2000
POWER = 0.8
TOO_CLOSE = "too close to call"
Scores = NDArray[np.float64]  # (seeds, questions)
Variance = tuple[float, float]  # With its degrees of freedom.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """For a difference."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else TOO_CLOSE


class Bootstrap:
    """Resamples whole passages, since questions about one passage succeed or fail together."""

    def __init__(self, passages: Sequence[int]) -> None:
        _, self.passage, self.sizes = np.unique(passages, return_inverse=True, return_counts=True)
        self.count = len(self.sizes)
        # The same draws serve every model, which is what makes a comparison paired.
        draws = np.random.default_rng(0).multinomial(self.count, np.full(self.count, 1 / self.count), RESAMPLES)
        self.weights = (draws / (draws @ self.sizes)[:, None]).astype(np.float32)

    def mean(self, scores: Scores, comparisons: int = 1) -> Estimate:
        """A 95% interval, or one of `comparisons` that all hold together 95% of the time (Bonferroni)."""
        seeds, freedom = self._between_seeds(scores)
        return self._interval(scores.mean(axis=0), [(seeds / len(scores), freedom)], comparisons)

    def score(self, scores: Scores) -> Estimate:
        """`mean`, for scores from 0 to 100. All right or all wrong is no certainty, though every resample agrees."""
        value, low, high = self.mean(scores)
        unseen = 0 if high > low else 1 - 0.025 ** (1 / self.count)
        return Estimate(value, low - unseen * value, high + unseen * (100 - value))

    def difference(self, first: Scores, second: Scores, comparisons: int, same_seeds: bool) -> Estimate:
        """`first - second`."""
        return self._interval(*self._gaps(first, second, same_seeds), comparisons)

    def more_questions(self, first: Scores, second: Scores, comparisons: int, same_seeds: bool) -> float:
        """How many more, on passages like these, would show the measured gap with a chance of `POWER`.

        Infinite where no number would: there is no gap, or the seeds alone blur it. NaN for a single passage.
        """
        if self.count < 2:
            return np.nan
        values, seeds = self._gaps(first, second, same_seeds)
        passages, gap = self._between_passages(values), abs(values.mean())
        # Growth moves the degrees of freedom too, so there is no closed form.
        for growth in np.geomspace(1, 1e6, 1400) if gap else ():
            error, freedom = _pooled([(passages / growth, self.count * growth - 1), *seeds])
            if error * stdtrit(freedom, [1 - 0.025 / comparisons, POWER]).sum() <= gap:
                return float(np.ceil((growth - 1) * len(values)))
        return np.inf

    def _gaps(self, first: Scores, second: Scores, same_seeds: bool) -> tuple[NDArray[np.float64], list[Variance]]:
        """Each question's gap, and what seeds add. A side with one seed is taken to vary as much as the other."""
        gaps = first.mean(axis=0) - second.mean(axis=0)
        if same_seeds:
            paired, freedom = self._between_seeds(first - second)
            return gaps, [(paired / len(first), freedom)]
        one, other = self._between_seeds(first), self._between_seeds(second)
        if one[1] and other[1]:
            return gaps, [(one[0] / len(first), one[1]), (other[0] / len(second), other[1])]
        known, freedom = one if one[1] else other
        return gaps, [(known * (1 / len(first) + 1 / len(second)), freedom)]

    def _between_passages(self, values: NDArray[np.float64]) -> float:
        sums = np.bincount(self.passage, values - values.mean()).astype(np.float32)
        return float((self.weights @ sums).var()) * self.count / max(self.count - 1, 1)

    def _between_seeds(self, scores: Scores) -> Variance:
        """The variance of one seed's score, less the part that resampling passages counts already."""
        if (seeds := len(scores)) == 1:
            return 0.0, 0
        shared = sum(self._between_passages(row) for row in scores - scores.mean(axis=0)) / (seeds - 1)
        return max(float(scores.mean(axis=1).var(ddof=1)) - shared, 0.0), seeds - 1

    def _interval(self, values: NDArray[np.float64], seeds: list[Variance], comparisons: int) -> Estimate:
        mean = float(values.mean())
        if self.count < 2:
            return Estimate(mean, -np.inf, np.inf)
        # Student's t: percentiles are too narrow for few passages or seeds.
        error, freedom = _pooled([(self._between_passages(values), self.count - 1), *seeds])
        reach = float(stdtrit(freedom, 1 - 0.025 / comparisons)) * error
        return Estimate(mean, mean - reach, mean + reach)


def _pooled(parts: list[Variance]) -> tuple[float, float]:
    """The standard error of a sum, with Satterthwaite's degrees of freedom."""
    if not (parts := [part for part in parts if part[0] > 1e-12]):
        return 0.0, 1.0
    total = sum(variance for variance, _ in parts)
    return total**0.5, total**2 / sum(variance**2 / own for variance, own in parts)
