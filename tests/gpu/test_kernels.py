"""What only a GPU runs, against what the CPU does."""

import pytest
import torch
from test_sampler import check_against_generate, t5  # noqa: F401 - a fixture
from tiny import CPU, sample, windows_of

from qa.augment.gpu_sampler import GpuSampler
from qa.augment.local import LocalTranslator
from qa.config.load import default_experiment, load_study
from qa.models import attention
from qa.models.batch import Batch
from qa.paths import PAPERS

pytestmark = pytest.mark.gpu
WINDOWS = windows_of(sample("leases")[:3] + sample("news")[:3], sizes=default_experiment().windows)


@pytest.mark.parametrize("reach", [None, 5])
def test_flash_attention_has_the_cpus_outputs_and_gradients(cuda, reach):
    inputs, results = torch.randn(3, sum(len(w.input_ids) for w in WINDOWS), 4, 64).bfloat16(), []
    for attend, device, dtype in (
        (attention.flash, cuda, torch.bfloat16),
        (attention.window_by_window, CPU, torch.float32),
    ):
        qkv = inputs.to(device, dtype).requires_grad_()
        output = attend(*qkv, batch=Batch.pack(WINDOWS, device), scale=0.1, rate=0.0, reach=reach)
        results.append([output, *torch.autograd.grad(output.square().sum(), qkv)])
    for ours, exact in zip(*results, strict=True):
        assert (ours.cpu() - exact).norm() < 0.01 * exact.norm()


def test_the_translator_runs_on_the_gpu_and_follows_its_seed(t5, cuda):  # noqa: F811
    translator = LocalTranslator(load_study(PAPERS).augment, t5, 1)
    assert isinstance(translator.sampler, GpuSampler)
    sentences = [example.question for example in sample("news")]
    first, other, again = (translator.samples(sentences, "en", "de", seed, 3) for seed in (1, 2, 1))
    assert first == again != other
    check_against_generate(translator.sampler, [])
