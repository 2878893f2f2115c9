"""Choose what runs a saved model. A back end's libraries are imported only when it is opened."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

lazy import torch

from qa.config import registry
from qa.errors import UserError
from qa.hardware import pick_device
from qa.text.window import Scored, Window
lazy from qa.inference.backends.pytorch import predict, prepare
lazy from qa.models.storage import read_weights

Predict = Callable[[Iterable[Window]], Iterator[Scored]]
# By the card's `backend`. Each is called as `open_torch` is.
BACKENDS = {"torch": "qa.inference.backend:open_torch", "openvino": "qa.inference.backends.exported:open_exported"}


class Backend(NamedTuple):
    predict: Predict
    longest: int | None  # The most tokens in a window.


def open_backend(folder: Path, card: dict[str, Any], device: Any, precision: str) -> Backend:
    if (name := card.get("backend", "torch")) not in BACKENDS:
        raise UserError(f"{folder} needs the back end '{name}', which this robust-qa lacks. Upgrade to read it.")
    backend: Backend = registry.load(BACKENDS[name])(folder, card["shape"], device, precision)
    return backend


def open_torch(folder: Path, shape: dict[str, Any], device: Any, precision: str) -> Backend:
    try:
        device = pick_device() if device is None else torch.device(device)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise UserError(f"device: {device!r} cannot be used here: {str(error).splitlines()[0]}") from None
    model = prepare(read_weights(folder, shape), device, precision)
    return Backend(partial(predict, model), model.longest)
