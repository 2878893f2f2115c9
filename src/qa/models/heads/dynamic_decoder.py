"""The Dynamic Coattention Network's decoder: guess a span, then revise the guess."""

import torch
from torch import Tensor, nn

from qa.models.base import NEVER, Output
from qa.models.batch import Batch

POOL = 16
ITERATIONS = 4


class HighwayMaxout(nn.Module):
    """Scores every token, given the current guess. Outputs are laid out (POOL, size)."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.summary = nn.Linear(size + 2 * width, size, bias=False)
        # The first layer reads [token; summary]. In two parts, the token's is computed once.
        self.first_token = nn.Linear(width, POOL * size, bias=False)
        self.first_summary = nn.Linear(size, POOL * size)
        self.second = nn.Linear(size, POOL * size)
        self.third = nn.Linear(2 * size, POOL)

    def forward(self, tokens: Tensor, guess: Tensor, batch: Batch) -> Tensor:
        """`tokens` is `first_token` of the encoder's vectors. Returns (T,)."""
        first = _maxpool(batch.spread(self.first_summary(torch.tanh(self.summary(guess)))).add_(tokens))
        second = _maxpool(self.second(first))
        with torch.autocast(tokens.device.type, enabled=False):
            scores: Tensor = self.third(torch.cat([first, second], dim=1).float())
        return scores.amax(dim=1)


class DynamicDecoderHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(2 * width, width // 2)
        self.start, self.end = HighwayMaxout(width, width // 2), HighwayMaxout(width, width // 2)

    def forward(self, hidden: Tensor, batch: Batch) -> Output:
        half = torch.autocast(hidden.device.type, torch.bfloat16, enabled=hidden.dtype == torch.bfloat16)
        with half:
            networks = [(network, network.first_token(hidden)) for network in (self.start, self.end)]
        start, end = torch.zeros_like(batch.length), batch.length - 1
        state, logits = None, []
        for _ in range(ITERATIONS):
            ends = torch.cat([batch.at(hidden, start), batch.at(hidden, end)], dim=1).float()
            state = self.cell(ends, state)
            guess = torch.cat([state[0], ends], dim=1)
            with half:
                scores = [network(tokens, guess, batch) for network, tokens in networks]
            logits.append(batch.pad(torch.stack(scores, dim=1), NEVER))
            start, end = logits[-1].argmax(dim=1).unbind(dim=1)
        return Output(logits[-1], drafts=tuple(logits[:-1]))


def _maxpool(values: Tensor) -> Tensor:
    """(T, POOL * size) to (T, size). As channels-last pooling: vectorised, and it keeps only the winners."""
    image = values.view(len(values), POOL, 1, -1).permute(0, 3, 1, 2)
    return nn.functional.max_pool2d(image, (POOL, 1)).flatten(1)
