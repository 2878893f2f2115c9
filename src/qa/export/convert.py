"""Turn a transformer into an OpenVINO graph, and shrink that in several ways."""

import logging
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForQuestionAnswering

from qa.errors import UserError
from qa.hub import loading
from qa.inference.backends.exported import inputs
from qa.inference.backends.library import openvino
from qa.text.window import Window

nncf = import_module("nncf")  # After the back end, which switches its telemetry off.
nncf.set_log_level(logging.ERROR)
logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)


class _OneWindow(nn.Module):
    """One at a time needs neither padding nor a mask."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock, self.segments = stock, getattr(stock.config, "type_vocab_size", 0)

    def forward(self, window: Tensor) -> Tensor:
        ids, segments = window.long().split(1)
        output = self.stock(ids, **{"token_type_ids": segments} if self.segments > 1 else {})
        return torch.stack([output.start_logits[0], output.end_logits[0]], dim=1)


def convert(folder: Path, longest: int | None) -> Any:
    with loading(folder):
        stock = AutoModelForQuestionAnswering.from_pretrained(folder, dtype=torch.float32, weights_only=True)
    if (family := stock.config.model_type) == "longformer":
        raise UserError(f"{folder}: a Longformer cannot be exported.")
    length = {"window": {1: torch.export.Dim.AUTO(max=longest)}}
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.export.export(
                _OneWindow(stock).eval(), (torch.full((2, 17), 1).int(),), dynamic_shapes=length
            )
            return openvino.convert_model(program, input=[([2, -1], openvino.Type.i32)])
    except Exception as error:
        raise UserError(
            f"{folder}: a '{family}' model cannot be exported: {str(error).strip().splitlines()[0]}"
        ) from None


def _static(model: Any, windows: Sequence[Window]) -> Any:
    """Weights and activations, with SmoothQuant."""
    examples = nncf.Dataset([inputs(window) for window in windows])
    return nncf.quantize(model, examples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(windows))


def _weights(model: Any, windows: Sequence[Window]) -> Any:
    return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_SYM)


# Fastest first. The last changes nothing.
SCHEMES: dict[str, Callable[[Any, Sequence[Window]], Any]] = {
    "int8": _static,
    "int8_weights": _weights,
    "fp32": lambda model, _: model,
}
