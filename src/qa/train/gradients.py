"""One step's gradients: this worker's share of the batch, in as many passes as memory asks for."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from qa.models.batch import Batch, passes
from qa.models.memory import tokens_that_fit
from qa.text.window import Window
from qa.train.batches import Batches
from qa.train.objective import Objective
from qa.train.optimizer import Optimizer
from qa.train.replay import Replay
from qa.train.team import Team

TOKENS_WITHOUT_CUDA = 4096


class Gradients:
    def __init__(self, objective: Objective, optimizers: Mapping[str, Optimizer], batches: Batches, team: Team) -> None:
        self.objective, self.optimizers, self.team = objective, optimizers, team
        self.device = next(objective.parameters()).device
        cuda = self.device.type == "cuda"
        self.tokens = batches.settings.tokens_per_pass or (tokens_that_fit(objective) if cuda else TOKENS_WITHOUT_CUDA)
        self.replay = Replay(self._pass) if cuda and objective.model.replayable else None
        self.longest = max(len(window.input_ids) for window in batches.data.windows) if self.replay else None

    def compute(self, windows: list[Window], domains: Sequence[int], seed: int) -> dict[str, Tensor]:
        """Leave them on the optimizers' masters. Returns this worker's part of the figures to watch."""
        self.release()
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed(seed)
        rows = self.team.share(range(len(windows)))
        # A worker that a short batch leaves out still needs gradients to add: it gives a window no weight.
        weight, rows = bool(rows), rows or [0]
        lengths = [len(windows[row].input_ids) for row in rows]
        # Passes of even size; the slack keeps a last few windows from needing one of their own.
        size = sum(lengths) // -(-sum(lengths) // self.tokens) + max(lengths)
        totals: dict[str, Tensor] = {}
        for part in passes((windows[row] for row in rows), size):
            own, rows = rows[: len(part)], rows[len(part) :]
            batch = Batch.pack(part, self.device, [domains[row] for row in own], self.longest)
            figures = (self.replay or self._pass)(batch, weight * len(part) / len(windows), not totals)
            totals = {name: totals.get(name, 0.0) + value for name, value in figures.items()}
        return totals

    def release(self) -> None:
        """Graphs write their gradients to one place for good. Otherwise the memory is of more use free."""
        for optimizer in () if self.replay else self.optimizers.values():
            optimizer.forget_gradients()

    def _pass(self, batch: Batch, share: float, first: bool) -> dict[str, Tensor]:
        losses, figures = self.objective(batch)
        for name, loss in losses.items():
            self.optimizers[name].accumulate(share * loss, replace=first)
        return {name: share * value.detach() for name, value in figures.items()}
