"""Domain adversarial training (Lee et al. 2019)."""

import math

from torch import Tensor, nn

HIDDEN = 768
DROPOUT = 0.1


class Adversary(nn.Module):
    """A discriminator that guesses a window's domain from its [CLS] vector."""

    def __init__(self, width: int, domains: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, HIDDEN),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HIDDEN, domains),
        )

    def certainty(self, summary: Tensor) -> Tensor:
        """KL(uniform || D(h)): what the encoder is trained to lower."""
        log_probs: Tensor = self.layers(summary).log_softmax(dim=1)
        return -log_probs.mean() - math.log(log_probs.shape[1])

    def guess(self, summary: Tensor, domain: Tensor) -> tuple[Tensor, Tensor]:
        """The discriminator's own loss, and its accuracy."""
        logits = self.layers(summary.detach())
        return nn.functional.cross_entropy(logits, domain), (logits.argmax(dim=1) == domain).float().mean()
