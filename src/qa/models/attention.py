"""Attention within each window of one packed row, for stock transformers encoders."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from qa.models.batch import Batch
from qa.models.dropout import dropout as drop


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed_batch: Batch,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """(1, heads, T, D) three times, to (1, T, heads, D)."""
    # ModernBERT's local layers see only tokens nearer than `sliding_window`.
    near = None if sliding_window is None else (packed_batch.steps - packed_batch.steps[:, None]).abs() < sliding_window
    attend = window_by_window if query.device.type == "cpu" else all_at_once
    tokens_first = (tensor.squeeze(0).transpose(0, 1) for tensor in (query, key, value))
    return attend(*tokens_first, batch=packed_batch, scale=scaling, rate=dropout, near=near)[None], None


def window_by_window(*qkv: Tensor, batch: Batch, scale: float, rate: float, near: Tensor | None) -> Tensor:
    """Fastest on a CPU, where a window's scores stay in cache. Each of `qkv` is (T, heads, D)."""
    outputs = []
    for own in zip(*(tensor.split(batch.lengths) for tensor in qkv), strict=True):
        query, key, value = (tensor.transpose(0, 1) for tensor in own)
        mask = None if near is None else near[: len(own[0]), : len(own[0])]
        if rate:
            # With dropout, torch's own CPU kernel falls back to float32.
            scores = torch.bmm(query * scale, key.transpose(1, 2))
            scores = scores if mask is None else scores.masked_fill(~mask, -torch.inf)
            output = torch.bmm(drop(scores.softmax(-1), rate), value)
        else:
            output = scaled_dot_product_attention(query[None], key[None], value[None], mask, scale=scale).squeeze(0)
        outputs.append(output.transpose(0, 1))
    return torch.cat(outputs)


def all_at_once(*qkv: Tensor, batch: Batch, scale: float, rate: float, near: Tensor | None) -> Tensor:
    """One kernel call, for a GPU: padding exists only inside it."""
    query, key, value = (batch.pad(tensor).transpose(1, 2) for tensor in qkv)
    mask = batch.is_token[:, None, None, :]
    if near is not None:
        # A padding row keeps some keys, or its softmax would be undefined.
        mask = mask & (near | ~batch.is_token[:, None, :, None])
    output = scaled_dot_product_attention(query, key, value, mask, dropout_p=rate, scale=scale)
    return batch.unpad(output.transpose(1, 2))
