"""What only a GPU runs, against what the CPU does."""

import pytest
import torch
from test_sampler import check_against_generate, t5  # noqa: F401 - a fixture
from tiny import CPU, sample, windows_of

from qa.augment.gpu_sampler import GpuSampler
from qa.augment.local import LocalTranslator
from qa.config.load import default_study
from qa.models import attention
from qa.models.batch import Batch
from qa.train.replay import Replay

pytestmark = pytest.mark.gpu
WINDOWS = windows_of(sample("leases")[:3] + sample("news")[:3], sizes=default_study().defaults.windows)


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


def test_a_replay_drops_other_attention_weights_each_time(cuda):
    def work(batch):
        ones = torch.ones(len(batch.input_ids), 4, 64, device=cuda, dtype=torch.bfloat16)
        return attention.flash(ones, ones, ones, batch=batch, scale=0.1, rate=0.5, reach=None).float()

    replay = Replay(work)
    *_, first, second = (replay(Batch.pack(WINDOWS, cuda)).clone() for _ in range(5))
    assert replay.graphs and not torch.equal(first, second)
    assert first.mean().item() == pytest.approx(1, abs=0.02)


def test_work_that_waits_for_the_card_is_never_recorded(cuda):
    replay = Replay(lambda batch: batch.input_ids[0].item())
    windows = [WINDOWS[0]._replace(input_ids=WINDOWS[0].input_ids + n) for n in range(4)]
    assert [replay(Batch.pack([own], cuda)) for own in windows] == [own.input_ids[0] for own in windows]


def test_the_translator_runs_on_the_gpu_and_follows_its_seed(t5, cuda):  # noqa: F811
    translator = LocalTranslator(default_study().augment, t5, 1)
    assert isinstance(translator.sampler, GpuSampler)
    sentences = [example.question for example in sample("news")]
    first, other, again = (translator.samples(sentences, "en", "de", seed, 3) for seed in (1, 2, 1))
    assert first == again != other
    check_against_generate(translator.sampler, [])
