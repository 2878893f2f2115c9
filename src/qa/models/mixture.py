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
from qa.text.window import Window

GATE_FILE = "gate.safetensors"
GATE_UNITS = 8
GATE_SAMPLE = 2000  # Windows.


class Gate(nn.Module):
    """Weighs the experts by the mean pretrained embedding of the window's context tokens."""

    embeddings: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, embeddings: Tensor, experts: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", embeddings.detach().clone())
        self.register_buffer("centre", torch.zeros(embeddings.shape[1]), persistent=False)
        self.register_buffer("spread", torch.ones(embeddings.shape[1]), persistent=False)
        self.layers = nn.Sequential(
            nn.Linear(embeddings.shape[1], GATE_UNITS),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(GATE_UNITS, experts),
        )

    def forward(self, batch: Batch) -> Tensor:
        """(B, K)"""
        logits: Tensor = self.layers((self._means(batch) - self.centre) / self.spread)
        return logits.softmax(dim=1)

    def standardise(self, windows: Sequence[Window]) -> None:
        """All passages have nearly one mean embedding. Left so, the gate can learn its biases and nothing else."""
        means = self._means(Batch.pack(windows[:: -(-len(windows) // GATE_SAMPLE)], self.embeddings.device))
        self.centre = means.mean(dim=0)
        # To a length of about 1, so that one rate suits both layers.
        self.spread = means.std(dim=0, correction=0).clamp(min=1e-4) * len(self.centre) ** 0.5

    def weights(self) -> dict[str, Tensor]:
        """With the standardising folded into the first layer."""
        state = self.state_dict()
        first = state["layers.0.weight"] / self.spread
        return state | {"layers.0.weight": first, "layers.0.bias": state["layers.0.bias"] - first @ self.centre}

    def _means(self, batch: Batch) -> Tensor:
        shares = batch.unpad(batch.is_context / batch.is_context.sum(dim=1, keepdim=True).clamp(min=1))
        return nn.functional.embedding_bag(
            batch.input_ids, self.embeddings, batch.first, mode="sum", per_sample_weights=shares
        )


class Mixture(QAModel):
    architecture = "mixture"
    head_learning_rate = 1e-2  # The gate is new and tiny: at an encoder's rate it stays where it began.

    def __init__(self, experts: Sequence[QAModel], embeddings: Tensor | None) -> None:
        """With no `embeddings` there is no gate, which makes an ensemble."""
        super().__init__()
        self.experts: Any = nn.ModuleList(experts)
        self.pads = any(expert.pads for expert in experts)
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
            save_file(self.gate.weights(), folder / GATE_FILE)
        members = [write_weights(expert, folder / f"member_{k}") for k, expert in enumerate(self.experts)]
        return {"members": members, "gated": self.gate is not None}

    @property
    def longest(self) -> int | None:
        return min(filter(None, (expert.longest for expert in self.experts)), default=None)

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
