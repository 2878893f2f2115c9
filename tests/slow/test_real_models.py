"""The published encoders and tokenizers: `make test-models`."""

import numpy as np
import pytest
import torch
from hypothesis import given
from test_reader import TEXTS
from tiny import labelled, sample, stock_logits
from transformers import AutoModelForQuestionAnswering

from qa import Reader
from qa.config.load import default_experiment
from qa.hub import fetch
from qa.inference.backends.pytorch import predict
from qa.models.transformer import TransformerModel
from qa.text.cut import Cutter
from qa.text.tokenizer import pretrained_tokenizer

pytestmark = pytest.mark.slow
NAMES = [
    "distilbert/distilbert-base-uncased",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "deepset/roberta-base-squad2",
    "FacebookAI/xlm-roberta-base",
    "answerdotai/ModernBERT-base",
]


@pytest.fixture(scope="module", params=NAMES)
def folder(request):
    return fetch(request.param).folder()


@pytest.fixture(scope="module")
def cutter(folder):
    return Cutter(pretrained_tokenizer(folder, "").backend_tokenizer, default_experiment().windows)


def test_packed_logits_match_the_stock_model(folder, cutter):
    examples = [sample("tickets")[0], labelled("What?", sample("news")[0].context[:900]), sample("search")[0]]
    torch.manual_seed(0)
    model = TransformerModel.pretrained(folder, "linear").eval()
    torch.manual_seed(0)
    stock = AutoModelForQuestionAnswering.from_pretrained(folder, dtype=torch.float32).eval()
    assert model.encoder.packed
    for example, scored in zip(examples, predict(model, cutter.cut(examples)), strict=True):
        np.testing.assert_allclose(scored.scores, stock_logits(stock, cutter.tokenizer, example), atol=1e-4)


@given(TEXTS)
def test_offsets_lie_on_visible_text_in_order(cutter, context):
    for window in cutter.cut([labelled("Who?", context)]):
        spans = [(start, end) for start, end in window.offsets.tolist() if start < end]
        assert all(context[start:end] == context[start:end].strip() != "" for start, end in spans)
        assert spans == sorted(spans)


@pytest.mark.parametrize("name", ["distilbert/distilbert-base-cased-distilled-squad", "deepset/roberta-base-squad2"])
def test_real_answers_whatever_the_company(name):
    reader, pairs = Reader.load(name), [(e.question, e.context) for e in sample("encyclopedia")]
    together = reader.answer_many(pairs, top_k=3)
    assert together == [reader.answer(*pair, top_k=3) for pair in pairs]
    assert together[5][0].text == "1869"
