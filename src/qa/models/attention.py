"""Attention within each window of one packed row, for stock transformers encoders."""

from functools import cache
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
    attend = window_by_window if on_cpu(query) else flash if _has_flash(query) else all_at_once
    tokens_first = (tensor.squeeze(0).transpose(0, 1) for tensor in (query, key, value))
    return attend(*tokens_first, batch=packed_batch, scale=scaling, rate=dropout, reach=sliding_window)[None], None


def _near(batch: Batch, reach: int | None) -> Tensor | None:
    """(L, L). ModernBERT's local layers see only tokens nearer than `reach`."""
    return None if reach is None else (batch.steps - batch.steps[:, None]).abs() < reach


def window_by_window(*qkv: Tensor, batch: Batch, scale: float, rate: float, reach: int | None) -> Tensor:
    """Fastest on a CPU, where a window's scores stay in cache. Each of `qkv` is (T + filler, heads, D)."""
    sizes = [*batch.lengths, len(qkv[0]) - sum(batch.lengths)]
    *windows, filler = zip(*(tensor.split(sizes) for tensor in qkv), strict=True)
    outputs, near = [], _near(batch, reach)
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


def flash(*qkv: Tensor, batch: Batch, scale: float, rate: float, reach: int | None) -> Tensor:
    """FlashAttention on the row as it is. torch's `varlen_attn` wraps this same operator, but has no dropout."""
    side = None if reach is None else reach - 1
    rows = (batch.bounds, batch.bounds, batch.longest, batch.longest)
    output: Tensor = torch.ops.aten._flash_attention_forward(
        *qkv, *rows, rate, False, False, scale=scale, window_size_left=side, window_size_right=side
    )[0]
    return output


def _has_flash(query: Tensor) -> bool:
    width = query.shape[-1]
    return query.is_cuda and query.dtype == torch.bfloat16 and width % 8 == 0 and width <= 128 and _ampere(query.device)


@cache
def _ampere(device: torch.device) -> bool:
    """Or later. ROCm calls itself CUDA, and numbers its cards otherwise."""
    built = torch.backends.cuda.is_flash_attention_available() and not torch.version.hip
    return built and torch.cuda.get_device_capability(device) >= (8, 0)


def all_at_once(*qkv: Tensor, batch: Batch, scale: float, rate: float, reach: int | None) -> Tensor:
    """One kernel call, for any other GPU or type: padding exists only inside it."""
    query, key, value = (batch.pad(tensor).transpose(1, 2) for tensor in qkv)
    mask = batch.is_token[:, None, None, :]
    if (near := _near(batch, reach)) is not None:
        # A padding row keeps some keys, or its softmax would be undefined.
        mask = mask & (near | ~batch.is_token[:, None, :, None])
    output = scaled_dot_product_attention(query, key, value, mask, dropout_p=rate, scale=scale)
    return batch.unpad(output.transpose(1, 2))
