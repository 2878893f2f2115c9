"""The GPU's translation loop, run on the CPU against transformers' `generate`."""

import shutil
from collections import Counter

import pytest
import torch
import transformers
from tiny import CPU

from qa.augment import local
from qa.augment.convert import convert
from qa.augment.gpu_sampler import GpuSampler
from qa.augment.local import END, LocalTranslator
from qa.config.load import load_study
from qa.paths import PAPERS


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t5")
    pieces = ["<pad>", "</s>", "<unk>", "▁", *"abcdefghijklmnopqrstuvwxyz"]
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2, "tie_word_embeddings": False}
    torch.manual_seed(0)
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, initializer_factor=2.0, **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder / "stock")
    transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(folder / "stock")
    convert(folder / "stock", "tiny", folder / "converted")
    return folder / "converted"


def on_cpu(folder):
    """With room for a few rows at a time."""
    return GpuSampler(folder, CPU, lambda length: 3 * length, memory=300_000)


def check_against_generate(sampler, prefix):
    model = sampler.model.float()
    sources = [[*sampler.tokens[4 + n : 6 + n + n // 3], END] for n in range(14)]
    start = [model.config.decoder_start_token_id, *map(sampler.tokens.index, prefix)]
    for source, outputs in zip(sources, sampler(sources, prefix, 2, 1, 0), strict=True):
        ids, first = (
            torch.tensor([own], device=model.device) for own in (list(map(sampler.tokens.index, source)), start)
        )
        limit = sampler.longest_output(len(source)) + 1
        wanted = model.generate(ids, decoder_input_ids=first, max_length=limit)[0, 1:]
        assert outputs == [[sampler.tokens[i] for i in wanted]] * 2


@pytest.mark.parametrize("prefix", [[], ["b"]])
def test_the_best_guess_is_that_of_generate(t5, prefix):
    check_against_generate(on_cpu(t5), prefix)


def test_samples_are_spread_as_generates_are(t5):
    sampler = on_cpu(t5)
    sampler.model.decoder.final_layer_norm.weight.data *= 0.03
    source = [*sampler.tokens[5:7], END]
    ours = Counter(output[0] for output in sampler([source], [], 1000, 3, 0)[0])
    ids = torch.tensor([list(map(sampler.tokens.index, source))] * 1000)
    wanted = sampler.model.generate(ids, do_sample=True, top_k=3, max_new_tokens=1)[:, 1]
    assert len(ours) == 3
    assert ours == pytest.approx(Counter(sampler.tokens[i] for i in wanted), abs=70)


def test_a_gpu_that_only_ctranslate2_sees_is_left_alone(t5, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setattr(local.ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(local, "pick_device", lambda: CPU)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    assert len(LocalTranslator(load_study(PAPERS).augment, t5, 1).translate(["a flood"], "en", "de", 0)) == 1
