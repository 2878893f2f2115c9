"""One linear layer gives each token's start and end logit."""

from typing import Any

from torch import Tensor, nn

from qa.errors import UserError
from qa.models.base import NEVER, Output
from qa.models.batch import Batch


class LinearHead(nn.Module):
    """Shares the stock model's own layers, so that the saved model is a stock one too."""

    def __init__(self, stock: Any) -> None:
        super().__init__()
        if stock.config.model_type == "modernbert":
            self.layers = nn.Sequential(stock.head, stock.drop, stock.classifier)
        elif isinstance(getattr(stock, "qa_outputs", None), nn.Linear):
            self.layers = nn.Sequential(stock.qa_outputs)
        else:
            raise UserError(f"the answer layer of a '{stock.config.model_type}' model is not supported.")

    def reset(self, deviation: float) -> None:
        last: Any = self.layers[-1]
        nn.init.normal_(last.weight, std=deviation)
        nn.init.zeros_(last.bias)

    def forward(self, hidden: Tensor, batch: Batch) -> Output:
        return Output(batch.pad(self.layers(hidden.float()), NEVER))
