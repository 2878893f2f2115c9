"""Update one group of parameters, through float32 master copies of those that run in bf16."""

from collections.abc import Collection, Mapping, Sequence

import torch
from torch import Tensor, nn

from qa.config.schema import Training


def rate_factor(step: int, total: int, settings: Training) -> float:
    """The share of the learning rate that update `step`, counted from 0, uses."""
    warmup = int(settings.warmup * total)
    if step < warmup:
        return (step + 1) / (warmup + 1)
    return (total - step) / (total - warmup) if settings.schedule == "linear" else 1.0


class Optimizer:
    """bf16 has too few digits to hold a step of 3e-5, so steps land on the masters."""

    def __init__(
        self,
        parameters: Sequence[nn.Parameter],
        settings: Training,
        half: Collection[nn.Parameter],
        rates: Mapping[nn.Parameter, float],
    ) -> None:
        """Those in `half` run in bf16, and those in `rates` have a learning rate of their own."""
        self.parameters, self.settings = list(parameters), settings
        self.masters = [parameter.detach() for parameter in parameters]
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for parameter, master in zip(parameters, self.masters, strict=True):
            if parameter in half:
                parameter.data = master.to(torch.bfloat16)
            rate = rates.get(parameter, settings.learning_rate)
            # Biases and normalisation weights do not decay.
            groups.setdefault((rate, settings.weight_decay * (master.ndim > 1)), []).append(master)
        options = [{"params": own, "lr": rate, "weight_decay": decay} for (rate, decay), own in groups.items()]
        self.rates = [rate for rate, _ in groups]
        self.inner = (
            torch.optim.AdamW(options, eps=settings.epsilon, fused=True)
            if settings.optimizer == "adamw"
            else torch.optim.Adadelta(options, eps=settings.epsilon)
        )
        self.averages = [master.clone() for master in self.masters] if settings.ema else []

    def accumulate(self, loss: Tensor) -> None:
        """Add the gradient of `loss` for these parameters, and for no others."""
        gradients = torch.autograd.grad(loss, self.parameters, allow_unused=True)
        for master, gradient in zip(self.masters, gradients, strict=True):
            if gradient is not None:
                master.grad = (
                    gradient.to(master.dtype).contiguous() if master.grad is None else master.grad.add_(gradient)
                )

    def forget_gradients(self) -> None:
        for master in self.masters:
            master.grad = None

    def step(self, step: int, total: int) -> None:
        if self.settings.clip:
            nn.utils.clip_grad_norm_(self.masters, self.settings.clip)
        for group, rate in zip(self.inner.param_groups, self.rates, strict=True):
            group["lr"] = rate * rate_factor(step, total, self.settings)
        self.inner.step()
        self.forget_gradients()
        if self.settings.ema:
            updates = step + 1
            torch._foreach_lerp_(
                self.averages, self.masters, 1 - min(self.settings.ema, (1 + updates) / (10 + updates))
            )
        self.show(self.masters)

    @property
    def product(self) -> list[Tensor]:
        """The weights to evaluate and keep."""
        return self.averages or self.masters

    def show(self, weights: Sequence[Tensor]) -> None:
        """Make the model compute with these weights. The masters stay as they are."""
        rounded, exact = [], []
        for parameter, weight in zip(self.parameters, weights, strict=True):
            if parameter.dtype == weight.dtype:
                parameter.data = weight
            else:
                rounded.append(parameter.data)
                exact.append(weight)
        if rounded:
            torch._foreach_copy_(rounded, exact)

    def state(self) -> dict[str, Tensor]:
        tensors = {f"master/{i}": master for i, master in enumerate(self.masters)}
        tensors |= {f"average/{i}": average for i, average in enumerate(self.averages)}
        inner = self.inner.state_dict()["state"]
        return tensors | {f"inner/{i}/{key}": value for i, own in inner.items() for key, value in own.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        inner = self.inner.state_dict()
        for name, tensor in tensors.items():
            kind, index, *key = name.split("/")
            if kind == "inner":
                inner["state"].setdefault(int(index), {})[key[0]] = tensor.clone()
            else:
                (self.masters if kind == "master" else self.averages)[int(index)].copy_(tensor)
        self.inner.load_state_dict(inner)
        self.show(self.masters)
