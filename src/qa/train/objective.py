"""What is trained: a model's losses, each with the parameters that it updates."""

from typing import Any

from torch import Tensor, nn

from qa.models.base import QAModel
from qa.models.batch import Batch


class Objective(nn.Module):
    def __init__(self, model: QAModel, adversary: Any = None, weight: float = 0.0) -> None:
        super().__init__()
        self.model, self.adversary, self.weight = model, adversary, weight

    def groups(self) -> dict[str, list[nn.Parameter]]:
        """Each gets its own optimiser. A frozen parameter is in none."""
        modules = {"model": self.model} | ({"adversary": self.adversary} if self.adversary else {})
        return {name: [p for p in module.parameters() if p.requires_grad] for name, module in modules.items()}

    def forward(self, batch: Batch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Each group's loss, and figures to watch; all are means over the batch's windows."""
        output = self.model(batch)
        loss = self.model.loss_scale * output.loss(batch).mean()
        if not self.adversary:
            return {"model": loss}, {"loss": loss}
        certainty = self.adversary.certainty(output.summary)
        own, accuracy = self.adversary.guess(output.summary, batch.domain)
        watched = {
            "adversarial_loss": certainty,
            "discriminator_loss": own,
            "discriminator_accuracy": accuracy,
        }
        return {"model": loss + self.weight * certainty, "adversary": own}, {"loss": loss} | watched
