"""The Answer Chunk Ranker as published. Its logits lie in [-1, 1], so expect poor results."""

import torch
from torch import Tensor, nn

from qa.models.base import NEVER, Output
from qa.models.batch import Batch
from qa.models.heads.similarity import span_similarity


class ChunkRankerHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, hidden: Tensor, batch: Batch) -> Output:
        cosines, inside = span_similarity(hidden, batch)
        best, extra = cosines.masked_fill(~inside, NEVER).max(dim=2)
        # Each start writes its cosine at its best end; of several, the largest stays.
        ends = torch.full_like(best, NEVER).scatter_reduce(1, batch.steps + extra * batch.is_context, best, "amax")
        logits = torch.stack([best, ends], dim=2)
        logits = logits.masked_fill(logits == NEVER, 0.0)

        padding, count = ~batch.is_token[..., None], batch.length[:, None]
        centred = (logits - (logits.sum(dim=1) / count)[:, None]).detach()
        deviation = (centred.masked_fill(padding, 0.0).square().sum(dim=1) / count).sqrt()
        unsure = (centred.masked_fill(padding, NEVER).amax(dim=1) < deviation).any(dim=1)
        return Output(torch.where(unsure[:, None, None], -logits, logits).masked_fill(padding, NEVER))
