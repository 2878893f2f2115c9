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
from qa.train.team import Team

TOKENS_WITHOUT_CUDA = 4096


class Gradients:
    def __init__(self, objective: Objective, optimizers: Mapping[str, Optimizer], batches: Batches, team: Team) -> None:
        self.objective, self.optimizers, self.team = objective, optimizers, team
        self.device = next(objective.parameters()).device
        cuda = self.device.type == "cuda"
        self.tokens = batches.settings.tokens_per_pass or (tokens_that_fit(objective) if cuda else TOKENS_WITHOUT_CUDA)

    def compute(self, windows: list[Window], domains: Sequence[int], seed: int) -> dict[str, Tensor]:
        """Leave them on the optimizers' masters. Returns this worker's part of the figures to watch."""
        for optimizer in self.optimizers.values():
            optimizer.forget_gradients()  # An attempt may have been broken off.
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed(seed)
        rows = self.team.share(range(len(windows)))
        # A worker that a short batch leaves out still needs gradients to add: it gives a window no weight.
        weight, rows = bool(rows), rows or [0]
        if self.objective.model.pads:
            rows = sorted(rows, key=lambda row: len(windows[row].input_ids))
        lengths = [len(windows[row].input_ids) for row in rows]
        # Passes of even size; the slack keeps a last few windows from needing one of their own.
        size = sum(lengths) // -(-sum(lengths) // self.tokens) + max(lengths)
        totals: dict[str, Tensor] = {}
        for part in passes((windows[row] for row in rows), size):
            own, rows = rows[: len(part)], rows[len(part) :]
            batch = Batch.pack(part, self.device, [domains[row] for row in own])
            figures = self._pass(batch, weight * len(part) / len(windows))
            totals = {name: totals.get(name, 0.0) + value for name, value in figures.items()}
        return totals

    def _pass(self, batch: Batch, share: float) -> dict[str, Tensor]:
        losses, figures = self.objective(batch)
        for name, loss in losses.items():
            self.optimizers[name].accumulate(share * loss)
        return {name: share * value.detach() for name, value in figures.items()}
