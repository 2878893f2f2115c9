"""What every model takes, gives and can do."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from qa.models.batch import Batch

# The score of padding. Finite, so that weighted sums of scores stay numbers.
NEVER = -1e9


@dataclass
class Output:
    # (B, L, 2) start and end logits; or with `per_span`, (B, L, N) by start and length, null at [0, 0].
    scores: Tensor
    per_span: bool = False
    drafts: tuple[Tensor, ...] = ()  # Earlier iterations' logits, which are trained too.
    summary: Tensor | None = None  # (B, H) the [CLS] vectors.
    gate: Tensor | None = None  # (B, K)

    def loss(self, batch: Batch) -> Tensor:
        """(B,) each window's loss."""
        if self.per_span:
            longest, extra = self.scores.shape[2], batch.end - batch.start
            gold = torch.where(extra < longest, batch.start * longest + extra, -1)
            return functional.cross_entropy(self.scores.flatten(1), gold, ignore_index=-1, reduction="none")
        gold = torch.stack([batch.start, batch.end], dim=1)
        losses = [functional.cross_entropy(own, gold, reduction="none") for own in (*self.drafts, self.scores)]
        return torch.stack(losses).mean(dim=(0, 2))


class QAModel(nn.Module):
    """Calling one on a Batch gives an Output, in float32."""

    architecture: str  # Its name in `qa.config.registry.ARCHITECTURES`.
    loss_scale = 1.0
    pads = False  # If so, windows of like length share a pass.
    head_learning_rate: float | None = None  # Unless the setting gives one.

    @property
    def longest(self) -> int | None:
        """The most tokens that a window may have; None for any number."""
        return None

    def write(self, folder: Path) -> dict[str, Any]:
        """Save the weights, and return what `read` needs besides them."""
        raise NotImplementedError

    @classmethod
    def read(cls, folder: Path, shape: dict[str, Any]) -> Self:
        raise NotImplementedError

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """Those that `head_learning_rate` is for."""
        return ()

    def heavy_parameters(self) -> Iterable[nn.Parameter]:
        """Those that may be run in bf16."""
        return ()
