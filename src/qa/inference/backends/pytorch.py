"""Load any model into torch, and run it over windows."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import torch

from qa.hardware import pick_dtype
from qa.inference.card import read_card
from qa.models.base import Output, QAModel
from qa.models.batch import Batch, passes
from qa.models.memory import tokens_that_fit
from qa.models.storage import read_weights
from qa.text.window import Scored, Window

# A CPU is fastest while a pass's activations fit its cache.
MOST_TOKENS = {"cpu": 2048, "cuda": 32768}


def load_model(folder: Path) -> QAModel:
    return read_weights(folder, read_card(folder)["shape"])


def prepare(model: QAModel, device: torch.device, precision: str) -> QAModel:
    """Make a model ready to predict, and unfit to train."""
    dtype = pick_dtype(precision, device)
    for parameter in model.heavy_parameters():
        parameter.data = parameter.data.to(dtype)
    return model.to(device).eval().requires_grad_(False)


def predict(model: QAModel, windows: Iterable[Window]) -> Iterator[Scored]:
    """Score windows lazily, in order."""
    device = next(model.parameters()).device
    groups = passes(windows, min(MOST_TOKENS.get(device.type, MOST_TOKENS["cpu"]), tokens_that_fit(model)))

    @torch.inference_mode()
    def launch(group: list[Window]) -> tuple[list[Window], Output]:
        return group, model(Batch.pack(group, device))

    if device.type == "cpu":
        for group in groups:
            yield from _fetch(*launch(group))
        return
    # A GPU works on one pass while the host hands out the one before, and gathers the one after.
    running: tuple[list[Window], Output] | None = None
    for group in groups:
        finished = _fetch(*running) if running else []
        running = launch(group)
        yield from finished
    if running:
        yield from _fetch(*running)


def _fetch(group: list[Window], output: Output) -> list[Scored]:
    gates = [()] * len(group) if output.gate is None else output.gate.tolist()
    return [
        Scored(window, scores[: len(window.input_ids)], output.per_span, gate)
        for window, scores, gate in zip(group, output.scores.cpu().numpy(), gates, strict=True)
    ]
