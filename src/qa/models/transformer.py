"""A pretrained encoder under one of the answer heads."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import AutoModelForQuestionAnswering

from qa.config import registry
from qa.errors import UserError
from qa.hub import loading
from qa.models.base import Output, QAModel
from qa.models.batch import Batch
from qa.models.encoder import Encoder

HEAD_FILE = "head.safetensors"


class TransformerModel(QAModel):
    architecture = "transformer"

    def __init__(self, stock: Any, head: str) -> None:
        """`stock` is a transformers question-answering model; its own answer layer is the linear head."""
        super().__init__()
        self.head_name = head
        self.head_is_trained = False
        self.encoder = Encoder(stock.base_model)
        self.pads = not self.encoder.packed
        if not (isinstance(kind := registry.head_class(head), type) and issubclass(kind, nn.Module)):
            raise UserError(f"the head '{head}' is not a subclass of torch.nn.Module.")
        self.head: Any = kind(stock if head == "linear" else stock.config.hidden_size)
        # With another head only the encoder is saved, so that no tool mistakes it for a stock model.
        self._save_pretrained = (stock if head == "linear" else stock.base_model).save_pretrained

    @classmethod
    def pretrained(cls, folder: Path, head: str, fresh_head: bool = False) -> Self:
        """Keep the folder's own answer head if it is of this kind; draw any other from torch's seed."""
        with loading(folder):
            stock, report = AutoModelForQuestionAnswering.from_pretrained(
                folder,
                dtype=torch.float32,
                weights_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        missing = [key for key in report["missing_keys"] if "pooler" not in key]
        if lost := [key for key in missing if key.startswith(f"{stock.base_model_prefix}.")]:
            raise UserError(f"{folder}: {len(lost)} of the encoder's weights are missing, such as {lost[0]}.")
        model = cls(stock, head)
        if head == "linear":
            model.head_is_trained = not (missing or fresh_head)
            if fresh_head:
                model.head.reset(stock.config.initializer_range)
        elif not fresh_head and (folder / HEAD_FILE).exists():
            saved, prefix = load_file(folder / HEAD_FILE), f"{head}."
            if own := {key.removeprefix(prefix): value for key, value in saved.items() if key.startswith(prefix)}:
                model.head.load_state_dict(own)
                model.head_is_trained = True
        return model

    @classmethod
    def read(cls, folder: Path, shape: dict[str, Any]) -> Self:
        model = cls.pretrained(folder, shape["head"])
        if not model.head_is_trained and model.head.state_dict():
            raise UserError(f"{folder} has no trained answer head. Choose a question-answering model.")
        return model

    def write(self, folder: Path) -> dict[str, Any]:
        self._save_pretrained(folder)
        if self.head_name != "linear":
            weights = self.head.state_dict(prefix=f"{self.head_name}.")
            # Copies, since safetensors refuses the tied or transposed weights that a user's head may have.
            save_file({name: value.contiguous().clone() for name, value in weights.items()}, folder / HEAD_FILE)
        return {"head": self.head_name}

    @property
    def longest(self) -> int:
        return self.encoder.longest

    def head_parameters(self) -> Iterable[nn.Parameter]:
        return list(self.head.parameters())

    def heavy_parameters(self) -> Iterable[nn.Parameter]:
        return self.encoder.heavy_parameters()

    def freeze_below_top(self) -> None:
        """Leave only the last block and the head to train."""
        self.encoder.requires_grad_(False)
        self.encoder.blocks[-1].requires_grad_(True)

    def forward(self, batch: Batch) -> Output:
        hidden = self.encoder(batch)
        output: Output = self.head(hidden, batch)
        output.summary = batch.at(hidden, 0).float()
        return output
