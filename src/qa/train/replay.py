"""Replay a pass as a CUDA graph. At the studies' batch sizes, launching its kernels takes longer than running them."""

import warnings
from collections.abc import Callable, Hashable

import torch

from qa.models.batch import Batch

MOST_GRAPHS = 200


class Replay[T]:
    """Calls `work(batch, *options)`. A shape is run as usual the first time, and is a graph from the second.

    Both ways launch the same kernels and draw the same random numbers, so a result never depends on which it was.
    What a replay returns is overwritten by the next.
    """

    def __init__(self, work: Callable[..., T]) -> None:
        self.work = work
        self.rehearsed: set[Hashable] = set()
        self.graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, Batch, T]] = {}
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def __call__(self, batch: Batch, *options: Hashable) -> T:
        key = (len(batch.input_ids), len(batch.lengths), batch.longest, batch.real, options)
        if key in self.rehearsed and key not in self.graphs and len(self.graphs) < MOST_GRAPHS:
            self.graphs[key] = self._record(batch, options)
        if key not in self.graphs:
            return self._rehearse(key, batch, options)
        graph, recorded, result = self.graphs[key]
        recorded.joined.copy_(batch.joined)
        graph.replay()
        return result

    def _rehearse(self, key: Hashable, batch: Batch, options: tuple[Hashable, ...]) -> T:
        """Work that waits for the card cannot be recorded, and a failed recording leaves CUDA unusable."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            before = torch.cuda.get_sync_debug_mode()
            torch.cuda.set_sync_debug_mode("warn")
            try:
                result = self.work(batch, *options)
            finally:
                torch.cuda.set_sync_debug_mode(before)
        if not any("called a synchronizing" in str(warning.message) for warning in caught):
            self.rehearsed.add(key)
        return result

    def _record(self, batch: Batch, options: tuple[Hashable, ...]) -> tuple[torch.cuda.CUDAGraph, Batch, T]:
        graph = torch.cuda.CUDAGraph()
        # thread_local: NCCL's watchdog calls CUDA meanwhile.
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            return graph, batch, self.work(batch, *options)
