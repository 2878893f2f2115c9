"""The processes that train one model together. Each holds all its weights, and they add up their gradients."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from qa.hardware import pick_device


class LostWorker(RuntimeError):
    """Another worker did not answer."""


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    local_rank: int | None = None  # Among the workers on this machine.

    @property
    def leads(self) -> bool:
        """Only the leader writes files."""
        return self.rank == 0

    def pick_device(self) -> torch.device:
        return pick_device(self.local_rank)

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def totals(self, numbers: Sequence[float]) -> list[float]:
        """Each number, summed over the workers. This waits for their hosts, and for no GPU."""
        if self.size == 1:
            return list(numbers)
        _sum(sums := torch.tensor(numbers, dtype=torch.float64))
        return sums.tolist()

    def meet(self) -> None:
        self.totals([0])

    def add_up(self, masters: Sequence[Tensor], figures: Collection[Tensor]) -> None:
        """Give every worker the sums of the gradients, and of the figures, in place."""
        if self.size == 1:
            return
        tensors = list(figures)
        # As in one process, a weight that no window reached has no gradient, and the optimizer passes over it.
        for master, users in zip(masters, self.totals([master.grad is not None for master in masters]), strict=True):
            if users and master.grad is None:
                master.grad = torch.zeros_like(master)
            if master.grad is not None:
                tensors.append(master.grad)
        _sum(flat := torch.cat([tensor.flatten() for tensor in tensors]))
        sums = flat.split([tensor.numel() for tensor in tensors])
        torch._foreach_copy_(tensors, [own.view_as(tensor) for own, tensor in zip(sums, tensors, strict=True)])


def _sum(tensor: Tensor) -> None:
    try:
        distributed.all_reduce(tensor)
    except RuntimeError as error:
        raise LostWorker(error) from error


ALONE = Team()
