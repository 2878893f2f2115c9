"""A stock transformers encoder, run on packed windows."""

from collections.abc import Iterable
from typing import Any

from torch import Tensor, nn
from transformers import AttentionInterface

from qa.errors import UserError
from qa.models import attention
from qa.models.batch import Batch
from qa.models.dropout import use_fast_dropout

AttentionInterface.register("packed", attention.packed_attention)

# The families whose packed logits are tested against the stock model's. Any other runs padded.
PACKED = {"bert", "distilbert", "modernbert", "roberta", "xlm-roberta"}


class Encoder(nn.Module):
    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock = stock
        config = stock.config
        self.packed = config.model_type in PACKED and not getattr(config, "is_decoder", False)
        self.segments: int = getattr(config, "type_vocab_size", 0)
        # RoBERTa and its kin count positions from just past the padding id.
        table = getattr(getattr(stock, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        self.first_position = 0 if padding is None else padding + 1
        self.longest: int = getattr(config, "max_position_embeddings", 512) - self.first_position
        if self.packed:
            use_fast_dropout(stock)
            stock.set_attn_implementation("packed")
            # The embedding tables stay in float32: they are only looked up, and costly to convert.
            stock.embeddings.register_forward_hook(self._to_layers_dtype)

    @property
    def blocks(self) -> nn.ModuleList:
        return next(module for module in self.stock.modules() if isinstance(module, nn.ModuleList))

    def heavy_parameters(self) -> Iterable[nn.Parameter]:
        light = set(self.stock.embeddings.parameters()) if self.packed else set()
        return (parameter for parameter in self.parameters() if parameter not in light)

    def forward(self, batch: Batch) -> Tensor:
        """(T, H)"""
        if batch.longest > self.longest:
            raise UserError(f"this encoder reads at most {self.longest} tokens: lower windows.length.")
        inputs = {"input_ids": batch.input_ids}
        if self.segments:
            inputs["token_type_ids"] = batch.segments.clamp(max=self.segments - 1)
        if self.packed:
            inputs["position_ids"] = batch.positions + self.first_position
            tokens = len(batch.input_ids)
            # A little filler makes matrix shapes repeat. Each new one costs a CPU a kernel, and fragments its heap.
            filler = -tokens % 2 ** max(tokens.bit_length() - 6, 0) if attention.on_cpu(batch.input_ids) else 0
            row = {name: nn.functional.pad(tensor, (0, filler))[None] for name, tensor in inputs.items()}
            hidden: Tensor = self.stock(**row, packed_batch=batch).last_hidden_state
            return hidden[0, :tokens]
        padded = {name: batch.pad(tensor) for name, tensor in inputs.items()}
        padded["input_ids"] = batch.pad(batch.input_ids, self.stock.config.pad_token_id or 0)
        if self.stock.config.model_type == "longformer":
            # Its question-answering model, which is bypassed here, lets the question see and be seen by every token.
            padded["global_attention_mask"] = (batch.steps < batch.question_end[:, None]).long()
        return batch.unpad(self.stock(**padded, attention_mask=batch.is_token.long()).last_hidden_state)

    def _to_layers_dtype(self, module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        return output.to(next(self.blocks.parameters()).dtype)
