"""The same weights for the same seed on CUDA, where many kernels otherwise add up in whatever order they finish."""

import logging
from collections.abc import Callable

import torch
import torch.utils.deterministic

log = logging.getLogger(__name__)


class Repeatably:
    """Runs work with torch's deterministic kernels, until it needs an operation that has none."""

    def __init__(self, device: torch.device) -> None:
        self.strict = device.type == "cuda"
        if self.strict:
            # A debugging aid, which costs a kernel for every tensor.
            torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]

    def __call__[T](self, work: Callable[[], T]) -> T:
        """`work` must be safe to begin again."""
        if self.strict:
            before = torch.get_deterministic_debug_mode()
            # With "warn", FlashAttention would keep its other kernel.
            torch.set_deterministic_debug_mode("error")
            try:
                return work()
            except RuntimeError as error:
                operation, lacking, _ = str(error).partition(" does not have a deterministic")
                if not lacking:
                    raise
                log.warning("%s is not repeatable on a GPU, so this seed may not give these weights again.", operation)
                self.strict = False
            finally:
                torch.set_deterministic_debug_mode(before)
        return work()
