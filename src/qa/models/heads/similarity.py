"""How like the question each span is, for both chunk rankers."""

import torch
from torch import Tensor, nn

from qa.config.published import LONGEST_ANSWER
from qa.models.batch import Batch


def span_similarity(hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The cosine of [first; last question token] and [first; last span token].

    Dot products and squared norms split by token, so no span vector is built.

    Returns:
        (B, L, N) cosines by start and length, and whether each span lies within the context.
    """
    hidden = hidden.float()
    first, last = batch.at(hidden, batch.question_start), batch.at(hidden, batch.question_end - 1)
    opens, closes = (batch.pad(torch.linalg.vecdot(hidden, batch.spread(end))) for end in (first, last))
    squares = batch.pad(hidden.square().sum(dim=1), 1.0)
    question = (first.square() + last.square()).sum(dim=1)[:, None, None]
    norms = question * (squares[..., None] + _following(squares, 1.0))
    cosines = (opens[..., None] + _following(closes, 0.0)) * norms.clamp(min=1e-16).rsqrt()
    return cosines, batch.is_context[..., None] & _following(batch.is_context, False)


def _following(values: Tensor, fill: float) -> Tensor:
    """(B, L) to (B, L, N), where [b, m, n] is values[b, m + n]."""
    return nn.functional.pad(values, (0, LONGEST_ANSWER - 1), value=fill).unfold(1, LONGEST_ANSWER, 1)
