"""Extractive question answering that holds up on unfamiliar text."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qa.decode.answers import Answer
    from qa.errors import UserError
    from qa.reader import Reader

__version__ = "0.1.0"
__all__ = ["Answer", "Reader", "UserError"]

_HOMES = {"Answer": "qa.decode.answers", "Reader": "qa.reader", "UserError": "qa.errors"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that planning a workflow never loads torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'qa' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
