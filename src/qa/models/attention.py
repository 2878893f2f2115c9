"""Attention within each window of one packed row, for stock transformers encoders."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from qa.models.batch import Batch
from qa.models.dropout import keep_mask


def on_cpu(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu"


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
    attend = window_by_window if on_cpu(query) else all_at_once
    tokens_first = (tensor.squeeze(0).transpose(0, 1) for tensor in (query, key, value))
    return attend(*tokens_first, batch=packed_batch, scale=scaling, rate=dropout, near=near)[None], None


def window_by_window(*qkv: Tensor, batch: Batch, scale: float, rate: float, near: Tensor | None) -> Tensor:
    """Fastest on a CPU, where a window's scores stay in cache. Each of `qkv` is (T + filler, heads, D)."""
    sizes = [*batch.lengths, len(qkv[0]) - sum(batch.lengths)]
    *windows, filler = zip(*(tensor.split(sizes) for tensor in qkv), strict=True)
    outputs = []
    for own in windows:
        query, key, value = (tensor.transpose(0, 1) for tensor in own)
        mask = None if near is None else near[: len(own[0]), : len(own[0])]
        if rate:
            output = _with_dropout(query, key, value, mask, scale, rate)
        else:
            output = scaled_dot_product_attention(query[None], key[None], value[None], mask, scale=scale).squeeze(0)
        outputs.append(output.transpose(0, 1))
    return torch.cat([*outputs, filler[2]])


def _with_dropout(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, rate: float) -> Tensor:
    """Written out, since with dropout torch's own CPU kernel falls back to float32."""
    length = query.shape[1]
    # Each new matrix shape costs a kernel, a megabyte and a millisecond, so lengths are rounded up.
    query, key, value = (nn.functional.pad(tensor, (0, 0, 0, -length % 8)) for tensor in (query, key, value))
    scores = torch.bmm(query * scale, key.mT)
    # Autograd need not know: what gets no weight gets no gradient.
    scores.detach()[:, :, length:] = -torch.inf
    if mask is not None:
        scores.detach()[:, :length, :length].masked_fill_(~mask, -torch.inf)
    keep, factor = keep_mask(scores, rate)
    return torch.bmm(scores.softmax(-1) * keep, value).mul_(factor)[:, :length]


def all_at_once(*qkv: Tensor, batch: Batch, scale: float, rate: float, near: Tensor | None) -> Tensor:
    """One kernel call, for a GPU: padding exists only inside it."""
    query, key, value = (batch.pad(tensor).transpose(1, 2) for tensor in qkv)
    mask = batch.is_token[:, None, None, :]
    if near is not None:
        # A padding row keeps some keys, or its softmax would be undefined.
        mask = mask & (near | ~batch.is_token[:, None, :, None])
    output = scaled_dot_product_attention(query, key, value, mask, dropout_p=rate, scale=scale)
    return batch.unpad(output.transpose(1, 2))
