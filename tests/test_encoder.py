import numpy as np
import pytest
import torch
from tiny import FAMILIES, batch_of, sample, stock_logits, tokenizer, windows_of
from transformers import AutoModelForQuestionAnswering

from qa.config.load import default_experiment
from qa.inference.backends.pytorch import predict
from qa.models import attention
from qa.models.batch import Batch
from qa.models.bidaf import BiDAF
from qa.models.dropout import dropout
from qa.models.mixture import Mixture
from qa.models.transformer import TransformerModel

EXAMPLES = [sample(name)[index] for name in ("search", "tickets") for index in (0, 5, 9)]


@pytest.mark.parametrize("family", [*FAMILIES, "albert", "deberta-v2", "longformer"])
@pytest.mark.parametrize("variant", ["cpu", "gpu"])
def test_logits_match_the_stock_model(encoders, monkeypatch, family, variant):
    monkeypatch.setattr(attention, "on_cpu", lambda _: variant == "cpu")
    model = TransformerModel.pretrained(encoders(family), "linear").eval()
    stock = AutoModelForQuestionAnswering.from_pretrained(encoders(family)).eval()
    assert model.encoder.packed == (family in FAMILIES)
    windows = windows_of(EXAMPLES, family, default_experiment().windows)
    for example, scored in zip(EXAMPLES, predict(model, windows), strict=True):
        np.testing.assert_allclose(scored.scores, stock_logits(stock, tokenizer(family), example), atol=1e-4)


@pytest.mark.parametrize("family", ["distilbert", "modernbert"])
def test_the_training_kernel_has_the_plain_kernels_gradients(family):
    _, batch = batch_of(EXAMPLES[:2], family)
    reach = 5 if family == "modernbert" else None
    qkv = [torch.randn(sum(batch.lengths), 2, 8, requires_grad=True) for _ in range(3)]
    gradients = [
        torch.autograd.grad(attend(*qkv, batch=batch, scale=0.3, rate=rate, reach=reach).square().sum(), qkv)
        for attend, rate in ((attention.window_by_window, 1e-9), (attention.all_at_once, 0.0))
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_loss_ignores_padding_and_company(encoders):
    model = TransformerModel.pretrained(encoders(), "linear").eval()
    windows, batch = batch_of(EXAMPLES)
    for window, loss in zip(windows, model(batch).loss(batch), strict=True):
        logits = torch.tensor(next(predict(model, [window])).scores).log_softmax(dim=0)
        assert loss.item() == pytest.approx(-(logits[window.start, 0] + logits[window.end, 1]).item() / 2, abs=1e-5)


def test_a_model_says_the_longest_window_that_it_takes(encoders):
    short, roberta = (TransformerModel.pretrained(encoders(family), "linear") for family in ("bert", "roberta"))
    window = windows_of(EXAMPLES[:1], "roberta")[0]
    next(predict(roberta, [window._replace(input_ids=np.full(roberta.longest, 7))]))
    with pytest.raises((IndexError, RuntimeError)):
        roberta.encoder.stock(torch.full((1, roberta.longest + 1), 7))
    short.encoder.longest = 100
    words = BiDAF(torch.zeros(3, 4), frozen=True, hidden=2)
    assert (words.longest, Mixture([roberta, short, words], None).longest) == (None, 100)
    assert (Mixture([roberta, short], None).pads, Mixture([roberta, words], None).pads) == (False, True)


def test_torch_accepts_the_flash_call_and_differentiates_it():
    """Without a GPU only shapes can be checked. tests/gpu has the values."""
    windows, batch = batch_of(EXAMPLES[:2])
    assert batch.bounds.diff().tolist() == [len(window.input_ids) for window in windows]
    shape = (batch.bounds[-1], 2, 8)
    qkv = [torch.empty(shape, dtype=torch.bfloat16, device="meta", requires_grad=True) for _ in range(3)]
    output = attention.flash(*qkv, batch=Batch.pack(windows, qkv[0].device), scale=0.3, rate=0.1, reach=5)
    assert [own.shape for own in (output, *torch.autograd.grad(output.sum(), qkv))] == [qkv[0].shape] * 4


def test_the_encoders_head_is_kept_unless_it_is_dropped(encoders):
    stock = AutoModelForQuestionAnswering.from_pretrained(encoders())
    kept, fresh = (TransformerModel.pretrained(encoders(), "linear", fresh) for fresh in (False, True))
    assert torch.equal(kept.head.layers[0].weight, stock.qa_outputs.weight)
    assert not torch.equal(fresh.head.layers[0].weight, stock.qa_outputs.weight)


def test_dropout_has_its_rate_and_follows_the_seed():
    ones = torch.ones(999, 333, requires_grad=True)
    torch.manual_seed(1)
    first, second = dropout(ones, 0.1), dropout(ones, 0.1)
    torch.manual_seed(1)
    assert torch.equal(first, dropout(ones, 0.1))
    assert not torch.equal(first, second)
    assert ((first == 0).float().mean().item(), first.mean().item()) == pytest.approx((0.1, 1.0), abs=0.003)
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0], first)
