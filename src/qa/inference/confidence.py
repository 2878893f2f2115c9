"""Turn a model's probabilities into the chance of being right. `qa.evaluate.calibration` fits this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qa.errors import UserError

_CERTAIN = 1 - 1e-7


class Trade(NamedTuple):
    """What comes of giving only the answers that score at least `score`."""

    score: float
    accuracy: float  # The share of those answers that are right.
    answered: float  # Their share of all questions.


@dataclass(frozen=True)
class Calibration:
    # A slope and an intercept, on log odds.
    span: Sequence[float]
    null: Sequence[float]
    questions: int
    trades: Sequence[Sequence[float]] = ()  # Trades, from the highest score down.

    def apply(self, scores: Sequence[float], is_span: bool) -> list[float]:
        """The first answer's score is mapped, and the others share what it leaves."""
        first = float(rescale(scores[0], self.span if is_span else self.null))
        left = (1 - first) / (1 - min(scores[0], _CERTAIN))
        return [first, *(score * left for score in scores[1:])]

    def trade(self, accuracy: float) -> Trade:
        """The one that answers most, of those that are accurate enough."""
        trades = [Trade(*own) for own in self.trades]
        if not (enough := [own for own in trades if own.accuracy >= accuracy]):
            most = max((own.accuracy for own in trades), default=0)
            raise UserError(
                f"min_accuracy: {accuracy:g} is out of this model's reach. On its {self.questions} validation "
                f"questions, its surest answers reach {int(most * 100) / 100:.2f}."
            )
        return enough[-1]


def log_odds(probability: ArrayLike) -> NDArray[Any]:
    clipped = np.clip(probability, 1 - _CERTAIN, _CERTAIN)
    return np.log(clipped / (1 - clipped))


def rescale(probability: ArrayLike, line: Sequence[float]) -> NDArray[Any]:
    return np.exp(-np.logaddexp(0, -(line[0] * log_odds(probability) + line[1])))
