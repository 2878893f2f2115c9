"""The training loop."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field

import torch
from torch import Tensor

from qa.errors import UserError
from qa.files import digest
from qa.hardware import pick_dtype
from qa.text.window import Window
from qa.train.batches import Batches
from qa.train.checkpoint import Checkpoint, Stopped
from qa.train.gradients import Gradients
from qa.train.monitor import Monitor
from qa.train.objective import Objective
from qa.train.optimizer import Optimizer
from qa.train.repeatable import Repeatably
from qa.train.team import ALONE, Team
from qa.train.validation import Validation

CURVE_POINTS = 100
MOST_STEPS_UNCHECKED = 50


@dataclass
class History:
    """How far a run has come."""

    step: int = 0
    best_step: int | None = None
    curve: list[dict[str, float]] = field(default_factory=list)
    evaluations: list[dict[str, float]] = field(default_factory=list)


class Loop:
    def __init__(
        self, objective: Objective, batches: Batches, checkpoint: Checkpoint, monitor: Monitor, team: Team = ALONE
    ) -> None:
        self.objective, self.batches, self.checkpoint, self.monitor = objective, batches, checkpoint, monitor
        self.settings, self.team = batches.settings, team
        self.device = next(objective.parameters()).device
        self.dtype = pick_dtype(self.settings.precision, self.device)
        half = set(objective.model.heavy_parameters()) if self.dtype == torch.bfloat16 else set()
        rate = self.settings.head_learning_rate or objective.model.head_learning_rate
        head = dict.fromkeys(objective.model.head_parameters(), rate) if rate else {}
        self.optimizers = {name: Optimizer(own, self.settings, half, head) for name, own in objective.groups().items()}
        # Frozen weights get their exact values back at the end.
        self.frozen = {parameter: parameter.data for parameter in half if not parameter.requires_grad}
        for parameter in self.frozen:
            parameter.data = parameter.data.to(self.dtype)
        self.gradients = Gradients(objective, self.optimizers, batches, team)
        self.repeatably = Repeatably(self.device)
        self.history = History()
        self.kept: list[Tensor] = []
        self.watched: dict[str, Tensor] = {}  # Sums since the last point of the curve, kept on the device.

    def run(self, stop: int, validation: Validation | None, evaluate_at: Collection[int]) -> History:
        """Train up to step `stop`, and leave the model with its best weights, in float32."""
        self._resume()
        self.team.meet()
        self.objective.train()
        history = self.history
        every = min(MOST_STEPS_UNCHECKED, -(-stop // CURVE_POINTS))
        stream = self.batches.starting_at(history.step)
        self.monitor.begin(history.step, stop, self.device, self.dtype)
        try:
            with self.checkpoint.catching_signals():
                while True:
                    evaluated = any(own["step"] == history.step for own in history.evaluations[-1:])
                    if validation and history.step in evaluate_at and not evaluated:
                        self._evaluate(validation, last=history.step == stop)
                    if history.step == stop:
                        break
                    self._poll()
                    self._step(*next(stream))
                    if history.step % every == 0 or history.step == stop or history.step in evaluate_at:
                        self._add_point()
                    if self.checkpoint.due:
                        self._save()
        except Stopped:
            self._save()
            raise
        finally:
            self.monitor.end()
        self._finish()
        return history

    def _poll(self) -> None:
        """The leader decides when to stop, and needs the others until it has saved."""
        if self.team.leads:
            self.checkpoint.poll()

    def _step(self, windows: list[Window], domains: Sequence[int]) -> None:
        # Seeded by the step, so a checkpoint needs no random state.
        seed = int(digest([self.batches.seed, self.history.step])[:15], 16) + self.team.rank
        figures = self.repeatably(lambda: self.gradients.compute(windows, domains, seed))
        self.team.add_up([master for own in self.optimizers.values() for master in own.masters], figures.values())
        for name, value in figures.items():
            self.watched[name] = self.watched.get(name, 0.0) + value
        for optimizer in self.optimizers.values():
            optimizer.step(self.history.step, self.batches.total)
        self.history.step += 1
        self.monitor.stepped(self.history.step)

    def _sums(self) -> dict[str, float]:
        """The one place where the host waits for the device."""
        sums = {name: float(self.watched[name]) for name in sorted(self.watched)}
        if not all(map(math.isfinite, sums.values())):
            raise self._diverged()
        return sums

    def _diverged(self) -> UserError:
        return UserError(
            f"the loss turned NaN or infinite by step {self.history.step}. "
            "Lower learning_rate or the adversary's weight, or set clip."
        )

    def _add_point(self) -> None:
        steps = self.history.step - (self.history.curve[-1]["step"] if self.history.curve else 0)
        figures = {name: total / steps for name, total in self._sums().items()}
        self.watched = {}
        self.history.curve.append({"step": self.history.step} | figures)
        self.monitor.record(self.history.step, figures)

    def _evaluate(self, validation: Validation, last: bool) -> None:
        optimizer, history = self.optimizers["model"], self.history
        optimizer.show(optimizer.product)
        model = self.objective.model.eval()
        figures, samples = self.repeatably(lambda: validation(model, self._poll))
        optimizer.show(optimizer.masters)
        model.train()
        if all(figures["val_f1"] > earlier["val_f1"] for earlier in history.evaluations):
            history.best_step = history.step
            self.kept = [] if last else [weight.to("cpu", copy=True) for weight in optimizer.product]
        history.evaluations.append({"step": history.step} | figures)
        self.monitor.record(history.step, figures)
        self.monitor.samples(history.step, samples)

    def _save(self) -> None:
        if not self.team.leads:
            return
        self._sums()
        state = {name: optimizer.state() for name, optimizer in self.optimizers.items()}
        best = {str(index): weight for index, weight in enumerate(self.kept)}
        self.checkpoint.save(state | {"best": best, "watched": self.watched}, asdict(self.history))

    def _resume(self) -> None:
        if saved := self.checkpoint.load():
            state, history = saved
            self.history = History(**history)
            for name, optimizer in self.optimizers.items():
                optimizer.restore(state[name])
            self.kept = [state["best"][str(index)].clone() for index in range(len(state.get("best", ())))]
            self.watched = {name: value.to(self.device, copy=True) for name, value in state.get("watched", {}).items()}

    def _finish(self) -> None:
        optimizer = self.optimizers["model"]
        weights = self.kept or optimizer.product
        # The last update comes after the last loss.
        if not all(weight.sum().isfinite() for weight in weights):
            raise self._diverged()
        for parameter, weight in [*zip(optimizer.parameters, weights, strict=True), *self.frozen.items()]:
            parameter.data = weight.to(self.device)
