"""Load any model into torch, and run it over windows."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import torch

from qa.hardware import pick_dtype
from qa.inference.card import read_card
from qa.models.base import Output, QAModel
from qa.models.batch import Batch, passes
from qa.models.storage import read_weights
from qa.text.window import Scored, Window

# A CPU is fastest while a pass's activations fit its cache.
TOKENS_PER_PASS = {"cpu": 2048, "cuda": 32768}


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
    for group in passes(windows, TOKENS_PER_PASS.get(device.type, TOKENS_PER_PASS["cpu"])):
        with torch.inference_mode():
            output: Output = model(Batch.pack(group, device))
        gates = [()] * len(group) if output.gate is None else output.gate.tolist()
        for window, scores, gate in zip(group, output.scores.cpu().numpy(), gates, strict=True):
            yield Scored(window, scores[: len(window.input_ids)], output.per_span, gate)
