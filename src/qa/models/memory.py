"""How many tokens a pass may hold on a GPU."""

from torch import nn

from qa.hardware import gpu_memory

FEWEST, MOST = 1024, 65536
# A master, its gradient, Adam's two moments, and the rounded weight with its own gradient.
BYTES_PER_WEIGHT = 20
# From MiniLM to bert-large, a token's activations in bf16 take about a byte for this many weights.
WEIGHTS_PER_BYTE = 256
# The rest is for validation, and for heads that need more.
SHARE = 0.25


def tokens_that_fit(model: nn.Module) -> int:
    weights = list(model.parameters())
    if not weights[0].is_cuda:
        return MOST
    count = sum(weight.numel() for weight in weights)
    room = gpu_memory(weights[0].device) - BYTES_PER_WEIGHT * count
    each = count / WEIGHTS_PER_BYTE * min(weight.element_size() for weight in weights) / 2
    return max(FEWEST, min(MOST, int(SHARE * room / each)))
