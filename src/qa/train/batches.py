"""Which windows each step sees. It depends on the seed and the step alone, so a run can resume anywhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qa.config.schema import Training
from qa.text.window import Window


@dataclass
class TrainingSet:
    windows: list[Window]
    domains: NDArray[np.int64]
    misses: NDArray[np.bool_]  # The question has an answer, and this window lacks it.
    passages: NDArray[np.int64]  # A fingerprint of the passage, or of the one that was paraphrased.

    def where(self, mask: NDArray[np.bool_]) -> TrainingSet:
        windows = [self.windows[i] for i in np.flatnonzero(mask)]
        return TrainingSet(windows, self.domains[mask], self.misses[mask], self.passages[mask])


class Batches:
    def __init__(self, data: TrainingSet, settings: Training, seed: int) -> None:
        self.data, self.settings, self.seed = data, settings, seed
        self.per_epoch = -(-len(self._order(0)) // settings.batch_size)
        steps = self.per_epoch * settings.epochs
        self.total = min(steps and max(steps, settings.min_steps), settings.max_steps or 2**62)

    def starting_at(self, step: int) -> Iterator[tuple[list[Window], Sequence[int]]]:
        """Each step's windows and their domains."""
        size = self.settings.batch_size
        while self.per_epoch:
            epoch, done = divmod(step, self.per_epoch)
            order = self._order(epoch)
            for first in range(done * size, len(order), size):
                rows = order[first : first + size]
                yield [self.data.windows[i] for i in rows], self.data.domains[rows].tolist()
                step += 1

    def _order(self, epoch: int) -> NDArray[np.int64]:
        """Every epoch has the same length."""
        random = np.random.default_rng([self.seed, epoch])
        misses = random.permutation(np.flatnonzero(self.data.misses))
        hits, kept = np.flatnonzero(~self.data.misses), round(len(misses) * self.settings.keep_empty_windows)
        if (most := self.settings.max_empty_windows) is not None:
            kept = min(kept, round(most * len(hits)))
        rows = np.concatenate([hits, misses[:kept]])
        if self.settings.balance_domains and len(rows):
            pools = [rows[self.data.domains[rows] == domain] for domain in np.unique(self.data.domains[rows])]
            shares = np.array_split(rows, len(pools))
            rows = np.concatenate(
                [np.resize(random.permutation(pool), len(share)) for pool, share in zip(pools, shares, strict=True)]
            )
        return random.permutation(rows)
