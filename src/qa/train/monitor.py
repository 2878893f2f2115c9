"""Tell people how a run is going: the terminal, the log and TensorBoard."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
lazy from torch.utils.tensorboard import SummaryWriter

from qa.progress import progress

# The first steps are slow, while memory is claimed and kernels are built.
WARM_STEPS, MEASURED_STEPS = 4, 6
LONG_SECONDS = 1800
log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, curves: Path | None = None) -> None:
        self.curves = curves
        self.writer: Any = None

    def begin(self, done: int, total: int, device: torch.device, dtype: torch.dtype) -> None:
        resumed = f", resuming after step {done}" if done else ""
        log.info("%d steps on %s in %s%s.", total, device.type, str(dtype).removeprefix("torch."), resumed)
        self.bar = progress("training", total, "steps", done)
        self.started, self.first, self.total, self.device = time.monotonic(), done, total, device
        if self.curves:
            # What an earlier run wrote past this step is hidden.
            self.writer = SummaryWriter(str(self.curves), purge_step=done + bool(done), flush_secs=20)

    def stepped(self, step: int) -> None:
        self.bar.update()
        if step - self.first == WARM_STEPS:
            self.started = time.monotonic()
        elif step - self.first == WARM_STEPS + MEASURED_STEPS:
            each = (time.monotonic() - self.started) / MEASURED_STEPS
            left = each * (self.total - step)
            slow = self.device.type == "cpu" and left > LONG_SECONDS
            advice = " No GPU was found: use one, or cut the data with max_train." if slow else ""
            log.info(
                "At %.2f s a step, about %s is left, plus validation.%s",
                each,
                tqdm.format_interval(left),
                advice,
            )

    def record(self, step: int, figures: dict[str, float]) -> None:
        if "loss" in figures:
            self.bar.set_postfix_str(f"loss {figures['loss']:.3f}", refresh=False)
        else:
            log.info("Step %d: %s", step, ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))
            if step == self.first:
                # Or the time left would take this validation for part of the next step.
                self.bar.unpause()
        for name, value in figures.items() if self.writer else ():
            self.writer.add_scalar(name, value, step)

    def samples(self, step: int, rows: Sequence[tuple[str, str, str]]) -> None:
        """Questions with their gold and predicted answers."""
        if self.writer:
            lines = [
                f"{label}: {text!r}"
                for row in rows
                for label, text in zip(("Q", "  gold", "  model"), row, strict=True)
            ]
            # Indented, so that TensorBoard's Markdown shows users' text as text.
            self.writer.add_text("answers", "\n".join(f"    {line}" for line in lines), step)

    def end(self) -> None:
        self.bar.close()
        if self.writer:
            self.writer.close()
