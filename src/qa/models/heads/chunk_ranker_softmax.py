"""The Answer Chunk Ranker, repaired: scaled cosines in one softmax over every span and null."""

import math

import torch
from torch import Tensor, nn

from qa.models.base import NEVER, Output
from qa.models.batch import Batch
from qa.models.heads.similarity import span_similarity

FIRST_SCALE = 20.0


class ChunkRankerSoftmaxHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(math.log(FIRST_SCALE)))
        self.null_bias = nn.Parameter(torch.tensor(0.0))

    def forward(self, hidden: Tensor, batch: Batch) -> Output:
        cosines, inside = span_similarity(hidden, batch)
        scaled = self.log_scale.exp() * cosines
        scores = scaled.masked_fill(~inside, NEVER)
        scores[:, 0, 0] = scaled[:, 0, 0] + self.null_bias
        return Output(scores, per_span=True)
