"""Windows laid end to end, with no padding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from qa.text.window import Window


@dataclass
class Batch:
    lengths: list[int]
    longest: int  # L
    # (T,) one entry per token.
    input_ids: Tensor
    positions: Tensor
    segments: Tensor
    window: Tensor
    # (B,) one entry per window; all but `first` count from the window's start.
    first: Tensor  # Where the window begins in the packed row.
    length: Tensor
    question_start: Tensor
    question_end: Tensor
    context_start: Tensor
    context_end: Tensor
    start: Tensor
    end: Tensor
    domain: Tensor

    @classmethod
    def pack(cls, windows: Sequence[Window], device: torch.device, domains: Sequence[int] = ()) -> Batch:
        lengths = [len(window.input_ids) for window in windows]
        names = ("question_start", "question_end", "context_start", "context_end", "start", "end")
        arrays = {name: np.array([getattr(window, name) for window in windows]) for name in names}
        first, owner = np.cumsum([0, *lengths[:-1]]), np.repeat(np.arange(len(windows)), lengths)
        positions = np.arange(sum(lengths)) - first[owner]
        arrays |= {
            "input_ids": np.concatenate([window.input_ids for window in windows]),
            "positions": positions,
            "segments": (positions >= arrays["context_start"][owner]) * windows[0].segment,
            "window": owner,
            "first": first,
            "length": np.array(lengths),
            "domain": np.array(domains or [0] * len(windows)),
        }
        joined = torch.from_numpy(np.concatenate(list(arrays.values()), dtype=np.int64))
        # Not waiting lets the host run ahead. Only CUDA keeps the source alive meanwhile; Apple's GPU does not.
        joined = joined.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else joined.to(device)
        tensors = joined.split([len(array) for array in arrays.values()])
        return cls(lengths, max(lengths), **dict(zip(arrays, tensors, strict=True)))

    @cached_property
    def bounds(self) -> Tensor:
        """(B + 1,) int32: where each window begins in the packed row, and where the last ends."""
        return torch.cat([self.first, self.first[-1:] + self.length[-1:]]).int()

    @cached_property
    def steps(self) -> Tensor:
        """(L,) 0, 1, 2, ..."""
        return torch.arange(self.longest, device=self.length.device)

    @cached_property
    def is_token(self) -> Tensor:
        """(B, L) False at padding."""
        return self.steps < self.length[:, None]

    @cached_property
    def is_context(self) -> Tensor:
        """(B, L)"""
        return (self.steps >= self.context_start[:, None]) & (self.steps < self.context_end[:, None])

    def pad(self, packed: Tensor, value: float = 0.0) -> Tensor:
        """(T, ...) to (B, L, ...)."""
        shape = (len(self.lengths), self.longest)
        padded = packed.new_full((shape[0] * shape[1], *packed.shape[1:]), value)
        return padded.index_copy_(0, self._slots, packed).unflatten(0, shape)

    def unpad(self, padded: Tensor) -> Tensor:
        """(B, L, ...) to (T, ...)."""
        return padded.flatten(0, 1).index_select(0, self._slots)

    def at(self, packed: Tensor, positions: Tensor | int) -> Tensor:
        """(T, ...) to (B, ...): each window's entry at one position."""
        return packed.index_select(0, self.first + positions)

    def spread(self, per_window: Tensor) -> Tensor:
        """(B, ...) to (T, ...): each window's entry, for each of its tokens."""
        return per_window.index_select(0, self.window)

    @cached_property
    def _slots(self) -> Tensor:
        return self.window * self.longest + self.positions


def passes(windows: Iterable[Window], tokens: int) -> Iterator[list[Window]]:
    """Group windows, in order, into passes of at most `tokens` tokens; a longer window goes alone."""
    group: list[Window] = []
    size = 0
    for window in windows:
        if group and size + len(window.input_ids) > tokens:
            yield group
            group, size = [], 0
        group.append(window)
        size += len(window.input_ids)
    if group:
        yield group
