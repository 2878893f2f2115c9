"""Choosing a device. Hardware that is not here is stood in for by what torch says about it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import sample, windows_of

from qa.errors import UserError
from qa.hardware import pick_device, pick_dtype
from qa.models import memory
from qa.models.batch import Batch

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020). Please update your GPU driver by"
NO_KERNELS = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be"


def raising(message):
    def fail(*_, **__):
        raise RuntimeError(message)

    return fail


@pytest.fixture
def machine(monkeypatch):
    """Has NVIDIA's driver, one card and a torch for CUDA."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.delenv("QA_GPUS", raising=False)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    card = {"init": None, "device_count": 1, "get_device_name": "Tesla V100", "get_device_capability": (7, 0)}
    for name, value in (card | {"get_arch_list": ["sm_75", "sm_90"]}).items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    return monkeypatch


@pytest.mark.parametrize(
    ("broken", "stand_in", "cause"),
    [
        ("torch.cuda.init", raising(OLD_DRIVER), "too old (found version 12020)"),
        ("torch.ones", raising(NO_KERNELS), "Tesla V100 is sm_70"),
        ("torch.backends.cuda.is_built", lambda: False, "for CPUs only"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_named(machine, caplog, broken, stand_in, cause):
    machine.setattr(broken, stand_in)
    assert pick_device().type == "cpu"
    assert cause in caplog.text
    machine.setenv("QA_GPUS", "1")
    with pytest.raises(UserError) as error:
        pick_device()
    assert cause in str(error.value)


def test_a_job_without_a_gpu_is_told_nothing(machine, caplog):
    machine.setattr(torch.cuda, "init", raising(OLD_DRIVER))
    machine.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (pick_device().type, caplog.text) == ("cpu", "")


def test_more_workers_than_gpus_are_refused(machine):
    with pytest.raises(UserError, match="each needs a GPU of its own"):
        pick_device(1)


def test_apples_gpu_is_used_and_its_copies_are_waited_for(machine):
    machine.setattr(torch.backends.mps, "is_available", lambda: True)
    device, copies = pick_device(), []
    assert (device.type, pick_dtype("auto", device)) == ("mps", torch.float32)
    machine.setattr(torch.Tensor, "to", lambda tensor, *given, **named: copies.append((given, named)) or tensor)
    Batch.pack(windows_of(sample("news")[:1]), device)
    assert copies == [((device,), {})]


def test_a_pass_is_sized_by_the_card_and_the_model(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)

    def tokens(gigabytes, million_weights):
        monkeypatch.setattr(memory, "gpu_memory", lambda _: gigabytes * 2**30)
        return memory.tokens_that_fit(
            torch.nn.Linear(1000, 1000 * million_weights, device="meta", dtype=torch.bfloat16)
        )

    # The robustness study's batch is one pass on a small card, and the heads study's on a large one.
    assert tokens(12, 66) > 16 * 384 and tokens(40, 110) > 36 * 384
    assert 384 < tokens(4, 335) < tokens(16, 335) < 16 * 384


@pytest.mark.parametrize("gpus", ["0", "1"])
def test_a_process_that_loaded_torchs_compiler_ends_in_silence(gpus):
    code = "from qa.hardware import collect_less; collect_less(); import torch._dynamo"
    environment = os.environ | {"QA_GPUS": gpus, "PYTHONPATH": str(Path(__file__).parents[1] / "src")}
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
