"""Dropout that draws its masks several times faster on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn


def keep_mask(like: Tensor, rate: float) -> tuple[Tensor, float]:
    """Ones and zeros, and the factor that restores the mean. The rate is rounded to 256ths."""
    # One byte per entry, eight per draw. Seeded from torch, so torch.manual_seed governs it.
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(-(-like.numel() // 8)).view(np.uint8)[: like.numel()]
    dropped = min(round(rate * 256), 255)
    keep = torch.from_numpy((draws >= dropped).view(np.uint8)).view(like.shape)
    return keep.to(like.dtype), 256 / (256 - dropped)


def dropout(values: Tensor, rate: float) -> Tensor:
    if not 0 < rate < 1 or values.device.type != "cpu":
        return nn.functional.dropout(values, rate)
    keep, factor = keep_mask(values, rate)
    return (values * keep).mul_(factor)


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, Dropout(child.p).train(child.training))
