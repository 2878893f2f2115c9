"""Dropout that draws its masks several times faster on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn


def dropout(values: Tensor, rate: float) -> Tensor:
    if not 0 < rate < 1 or values.device.type != "cpu":
        return nn.functional.dropout(values, rate)
    # Four 16-bit draws per random word. Seeded from torch, so torch.manual_seed governs it.
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(-(-values.numel() // 4)).view(np.uint16)[: values.numel()]
    keep = torch.from_numpy((draws >= round(rate * 2**16)).view(np.uint8)).view(values.shape)
    return (values * keep.to(values.dtype)).mul_(1 / (1 - rate))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, Dropout(child.p).train(child.training))
