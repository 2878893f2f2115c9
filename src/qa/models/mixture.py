"""Several models' scores, mixed by a learned gate or in equal parts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from qa.errors import UserError
from qa.models.base import Output, QAModel
from qa.models.batch import Batch
from qa.models.storage import read_weights, write_weights

GATE_FILE = "gate.safetensors"
GATE_UNITS = 8


class Gate(nn.Module):
    """Weighs the experts by the mean pretrained embedding of the window's context tokens."""

    embeddings: Tensor

    def __init__(self, embeddings: Tensor, experts: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", embeddings.detach().clone())
        self.layers = nn.Sequential(
            nn.Linear(embeddings.shape[1], GATE_UNITS),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(GATE_UNITS, experts),
        )

    def forward(self, batch: Batch) -> Tensor:
        """(B, K)"""
        shares = batch.unpad(batch.is_context / batch.is_context.sum(dim=1, keepdim=True).clamp(min=1))
        means = nn.functional.embedding_bag(
            batch.input_ids, self.embeddings, batch.first, mode="sum", per_sample_weights=shares
        )
        logits: Tensor = self.layers(means)
        return logits.softmax(dim=1)


class Mixture(QAModel):
    architecture = "mixture"
    head_learning_rate = 1e-3  # The gate is new and tiny: at an encoder's rate it stays where it began.

    def __init__(self, experts: Sequence[QAModel], embeddings: Tensor | None) -> None:
        """With no `embeddings` there is no gate, which makes an ensemble."""
        super().__init__()
        self.experts: Any = nn.ModuleList(experts)
        self.gate = None if embeddings is None else Gate(embeddings, len(experts))

    @classmethod
    def read(cls, folder: Path, shape: dict[str, Any]) -> Self:
        experts = [read_weights(folder / f"member_{k}", own) for k, own in enumerate(shape["members"])]
        gate = load_file(folder / GATE_FILE) if shape["gated"] else {}
        model = cls(experts, gate.get("embeddings"))
        if model.gate:
            model.gate.load_state_dict(gate)
        return model

    def write(self, folder: Path) -> dict[str, Any]:
        if self.gate:
            save_file(self.gate.state_dict(), folder / GATE_FILE)
        members = [write_weights(expert, folder / f"member_{k}") for k, expert in enumerate(self.experts)]
        return {"members": members, "gated": self.gate is not None}

    @property
    def longest(self) -> int | None:
        return min(filter(None, (expert.longest for expert in self.experts)), default=None)

    @property
    def replayable(self) -> bool:
        return all(expert.replayable for expert in self.experts)

    def head_parameters(self) -> Iterable[nn.Parameter]:
        return self.gate.parameters() if self.gate else ()

    def heavy_parameters(self) -> Iterable[nn.Parameter]:
        return (parameter for expert in self.experts for parameter in expert.heavy_parameters())

    def forward(self, batch: Batch) -> Output:
        outputs = [expert(batch) for expert in self.experts]
        per_span = outputs[0].per_span
        if any(output.per_span != per_span for output in outputs):
            raise UserError("a head that scores whole spans cannot be mixed with one that scores starts and ends.")
        scores = torch.stack([output.scores for output in outputs], dim=1)
        if self.gate is None:
            return Output(scores.mean(dim=1), per_span)
        weights = self.gate(batch)
        return Output((weights[..., None, None] * scores).sum(dim=1), per_span, gate=weights)
