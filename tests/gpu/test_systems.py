"""Every system on CUDA, against the CPU."""

import logging
import os
import signal

import numpy as np
import pytest
import torch
from runs import Runs, assert_alike, saved_weights, switch_off_dropout
from tiny import CPU, FAMILIES
from torch import nn

from qa.config.registry import HEADS
from qa.files import read_json
from qa.inference.backends import pytorch
from qa.inference.backends.pytorch import load_model, predict, prepare
from qa.models.base import NEVER, Output
from qa.train.checkpoint import Stopped
from qa.train.monitor import Monitor

pytestmark = pytest.mark.gpu


class PoolingHead(nn.Module):
    """CUDA has no deterministic gradient for its pooling."""

    def __init__(self, width):
        super().__init__()

    def forward(self, hidden, batch):
        return Output(
            batch.pad(nn.functional.adaptive_max_pool2d(hidden.float()[:, None, None], (1, 2))[:, 0, 0], NEVER)
        )


SYSTEMS = (
    {head: {"head": head, "clip": 1.0, "schedule": "linear", "warmup": 0.2} for head in HEADS}
    | {family: {"family": family} for family in [*FAMILIES[1:], "deberta-v2", "longformer"]}
    | {
        "adversary": {"adversary": {"weight": 0.1}},
        "passes": {"tokens_per_pass": 100},
        "experts": {"origin": "experts"},
        "all_experts": {"origin": "experts", "train_experts": "all"},
        "ensemble": {"origin": "ensemble"},
        "soup": {"origin": "soup"},
        "cross_validation": {"origin": "start_from", "cross_validation": {"folds": 2, "checks": 2}},
        "bidaf": {"architecture": "bidaf", "family": None, "optimizer": "adadelta", "learning_rate": 0.02, "ema": 0.9},
    }
)


@pytest.fixture
def system(tmp_path, encoders):
    def make(family="distilbert", origin="encoder", **changes):
        runs = Runs(tmp_path, family and encoders(family))
        parents = [runs.train(f"parent_{n}", runs.assignment(max_steps=n)) for n in (1, 2) if origin != "encoder"]
        return runs, runs.assignment(origin, parents, batch_size=8, max_steps=14, **changes)

    return make


def on_cpu(runs, run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        return runs.train("cpu", run)


def scores(folder, runs, device, precision):
    scored = predict(prepare(load_model(folder), device, precision), runs.val[0].load()[1])
    return np.concatenate([own.scores for own in scored], axis=None)


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_system_trains_and_predicts_as_on_the_cpu(name, system, cuda, monkeypatch):
    switch_off_dropout(monkeypatch)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setitem(pytorch.MOST_TOKENS, "cuda", 300)
    runs, run = system(**SYSTEMS[name])
    model = runs.train("cuda", run)
    assert read_json(model / "training.json").get("device", "cuda") == "cuda"
    assert_alike(model, on_cpu(runs, run, monkeypatch), 2e-4)

    exact = scores(model, runs, CPU, "fp32")
    np.testing.assert_allclose(scores(model, runs, cuda, "fp32"), exact, atol=1e-3, rtol=1e-4)
    real = exact > NEVER / 2
    assert np.median(abs(scores(model, runs, cuda, "bf16") - exact)[real]) < 0.05 * exact[real].std()


@pytest.mark.parametrize("name", ["linear", "modernbert", "adversary", "experts", "passes"])
def test_bf16_moves_the_weights_as_fp32_on_the_cpu_does(name, system, monkeypatch):
    switch_off_dropout(monkeypatch)
    runs, run = system(**SYSTEMS[name])

    def flat(name, **changes):
        folder = runs.train(name, run, select=[], settings=run.settings.model_copy(update=changes))
        files = sorted(saved_weights(folder).items())
        return torch.cat([own[key].flatten() for _, own in files for key in sorted(own)])

    start, rounded = (
        flat("start", epochs=1, learning_rate=1e-30, head_learning_rate=1e-30),
        flat("bf16", precision="bf16"),
    )
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    exact = flat("cpu")
    assert (rounded - exact).norm() < 0.1 * (exact - start).norm()


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
@pytest.mark.parametrize("name", [name for name in SYSTEMS if name not in ("ensemble", "soup", "cross_validation")])
def test_a_seed_gives_the_same_weights_with_or_without_a_resume(name, precision, system, monkeypatch, caplog):
    runs, run = system(precision=precision, **SYSTEMS[name])
    unbroken = runs.train("unbroken", run)
    monkeypatch.setattr(Monitor, "stepped", lambda _, step: step == 6 and os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(Stopped):
        runs.train("broken", run)
    assert_alike(runs.train("broken", run), unbroken, 0)
    assert "not repeatable" not in caplog.text


def test_an_operation_with_no_deterministic_kernel_is_named_and_used(system, caplog):
    caplog.set_level(logging.WARNING)
    runs, run = system(head=f"{__name__}:PoolingHead")
    assert read_json(runs.train("model", run) / "training.json")["step"] == 14
    assert caplog.text.count("adaptive_max_pool2d") == 1
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_give_the_weights_of_one(system, monkeypatch):
    switch_off_dropout(monkeypatch)
    runs, run = system(**SYSTEMS["adversary"])
    assert_alike(runs.train("two", run, workers=2, heads=["in_worker:stepped"]), runs.train("one", run), 2e-4)
