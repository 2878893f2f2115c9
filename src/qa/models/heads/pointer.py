"""Match-LSTM's boundary pointer: two steps of attention, whose logits are the start and the end."""

import torch
from torch import Tensor, nn

from qa.models.base import NEVER, Output
from qa.models.batch import Batch


class PointerHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.token = nn.Linear(width, width, bias=False)
        self.state = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)
        self.cell = nn.LSTMCell(width, width)

    def forward(self, hidden: Tensor, batch: Batch) -> Output:
        keys = nn.functional.linear(hidden, self.token.weight.to(hidden.dtype)).float()
        # The first state is zero, which leaves only the bias.
        start = batch.pad(self.score(torch.tanh(keys + self.state.bias)), NEVER)
        weighted = batch.unpad(start.softmax(dim=1)) * hidden
        read = weighted.new_zeros(len(start), hidden.shape[1]).index_add(0, batch.window, weighted)
        state, _ = self.cell(read)
        end = batch.pad(self.score(torch.tanh(keys + batch.spread(self.state(state)))), NEVER)
        # Logits, not the pointer's probabilities: a second softmax in the loss would flatten them.
        return Output(torch.cat([start, end], dim=2))
