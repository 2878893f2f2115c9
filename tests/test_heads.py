"""Each model against a slow, literal version of its equations, run on one unpadded window at a time."""

import numpy as np
import pytest
import torch
from tiny import CPU, batch_of, sample, tokenizer
from torch import nn

from qa.config.registry import HEADS
from qa.inference.backends.pytorch import predict
from qa.models.batch import Batch
from qa.models.bidaf import BiDAF
from qa.models.heads.chunk_ranker import ChunkRankerHead
from qa.models.mixture import Mixture
from qa.models.storage import read_weights, write_weights
from qa.models.transformer import TransformerModel

EXAMPLES = [sample("nature")[index] for index in (0, 2, 7)]
cat = torch.cat


def linear(head, u, window):
    return head.layers[0](u)


def pointer(head, u, window):
    state, steps = (torch.zeros(u.shape[1]),) * 2, []
    for _ in range(2):
        z = torch.stack([head.score.weight[0] @ torch.tanh(head.token(u_t) + head.state(state[0])) for u_t in u])
        state = head.cell(z.softmax(0) @ u, state)
        steps.append(z)
    return torch.stack(steps, dim=1)


def dynamic_iterations(head, u):
    def scores(network, h, s, e):
        r = torch.tanh(network.summary.weight @ cat([h, u[s], u[e]]))
        w1 = cat([network.first_token.weight, network.first_summary.weight], dim=1)
        for u_t in u:
            m1 = (w1 @ cat([u_t, r]) + network.first_summary.bias).view(16, -1).amax(0)
            m2 = network.second(m1).view(16, -1).amax(0)
            yield network.third(cat([m1, m2])).max()

    s, e, state = 0, len(u) - 1, None
    for _ in range(4):
        state = head.cell(cat([u[s], u[e]]), state)
        start, end = (torch.stack(list(scores(network, state[0], s, e))) for network in (head.start, head.end))
        s, e = start.argmax(), end.argmax()
        yield torch.stack([start, end], dim=1)


def dynamic_decoder(head, u, window):
    return list(dynamic_iterations(head, u))[-1]


def sim(u, window, m, n):
    return torch.cosine_similarity(
        cat([u[window.question_start], u[window.question_end - 1]]), cat([u[m], u[n]]), dim=0
    )


def chunk_ranker(head, u, window):
    logits, written = torch.zeros(len(u), 2), {}
    for m in range(window.context_start, window.context_end):
        best, n = max((sim(u, window, m, n), n) for n in range(m, min(m + 30, window.context_end)))
        logits[m, 0] = best
        logits[n, 1] = written[n] = max(best, written.get(n, best))
    unsure = any(side.max() < side.mean() + side.std(correction=0) for side in logits.T)
    return -logits if unsure else logits


def chunk_ranker_softmax(head, u, window):
    scores = torch.full((len(u), 30), -1e9)
    for m in range(window.context_start, window.context_end):
        for n in range(m, min(m + 30, window.context_end)):
            scores[m, n - m] = 20 * sim(u, window, m, n)
    scores[0, 0] = 20 * sim(u, window, 0, 0) + head.null_bias
    return scores


@pytest.mark.parametrize("name", HEADS)
@torch.no_grad()
def test_a_head_follows_its_equations(encoders, name):
    model = TransformerModel.pretrained(encoders(), name).eval()
    windows, batch = batch_of(EXAMPLES)
    assert len(set(batch.lengths)) > 1
    output = model(batch)
    for window, scores, loss in zip(windows, output.scores, output.loss(batch), strict=True):
        u = model.encoder(Batch.pack([window], CPU))
        literal = globals()[name](model.head, u, window)
        torch.testing.assert_close(scores[: len(u)], literal, atol=1e-4, rtol=1e-4)
        if output.per_span:
            wanted = literal.flatten().logsumexp(0) - literal[window.start, window.end - window.start]
        else:
            each = dynamic_iterations(model.head, u) if name == "dynamic_decoder" else [literal]
            wanted = np.mean([-own.log_softmax(0)[[window.start, window.end], [0, 1]].mean() for own in each])
        assert loss.item() == pytest.approx(float(wanted), abs=1e-4)


@pytest.mark.parametrize("spread", [0.05, 5.0])
def test_the_published_ranker_negates_only_flat_scores(spread):
    windows, batch = batch_of(EXAMPLES[:1])
    hidden = 1 + spread * torch.randn(sum(batch.lengths), 8, generator=torch.Generator().manual_seed(0))
    scores = ChunkRankerHead(8)(hidden, batch).scores[0, : batch.lengths[0]]
    torch.testing.assert_close(scores, chunk_ranker(None, hidden[: batch.lengths[0]], windows[0]))
    assert (scores.sum() < 0) == (spread < 1)


def bidaf():
    torch.manual_seed(0)
    return BiDAF(torch.randn(tokenizer().get_vocab_size(), 12), frozen=True, hidden=6).eval()


@torch.no_grad()
def test_bidaf_follows_its_equations():
    model = bidaf()

    def lstm(layer, x):
        stock = nn.LSTM(x.shape[1], 6, bidirectional=True)
        stock.load_state_dict(
            layer.ahead.state_dict() | {f"{k}_reverse": v for k, v in layer.back.state_dict().items()}
        )
        return stock(x)[0]

    def encode(ids):
        x = model.embed[1](model.words(torch.tensor(ids)))
        for highway in model.embed[2:]:
            gate = highway.gate(x).sigmoid()
            x = gate * highway.transform(x).relu() + (1 - gate) * x
        return lstm(model.encode, x)

    # BiDAF's own windows have no closing token.
    windows = [window._replace(input_ids=window.input_ids[:-1]) for window in batch_of(EXAMPLES)[0]]
    for window, scores, *_ in predict(model, windows):
        q, c = encode(window.input_ids[: window.question_end]), encode(window.input_ids[window.context_start - 1 :])
        w = model.attend.weights.flatten()
        m = torch.tensor([[w @ cat([c_i, q_j, c_i * q_j]) + model.attend.bias for q_j in q] for c_i in c])
        a, b = m.softmax(1) @ q, m.softmax(1) @ m.softmax(0).T @ c
        g = cat([c, a, c * a, c * b], dim=1)
        m1 = lstm(model.model[1], lstm(model.model[0], g))
        literal = cat([model.start(cat([g, m1], 1)), model.end(cat([g, lstm(model.model_end, m1)], 1))], dim=1)
        np.testing.assert_allclose(scores[[0, *range(window.context_start, window.context_end)]], literal, atol=1e-5)
        assert (scores[1 : window.context_start] < -1e8).all()


def mixture(encoders, gated=True):
    experts = [TransformerModel.pretrained(encoders(), "linear", fresh_head=True) for _ in range(3)]
    return Mixture(experts, experts[0].encoder.stock.get_input_embeddings().weight if gated else None).eval()


@torch.no_grad()
def test_the_gate_reads_the_context_and_mixes_logits(encoders):
    model = mixture(encoders)
    windows, batch = batch_of(EXAMPLES)
    context = windows[1].input_ids[windows[1].context_start : windows[1].context_end]
    torch.testing.assert_close(
        model(batch).gate[1], model.gate.layers(model.gate.embeddings[context].mean(0)).softmax(0)
    )
    model.gate.layers[-1].bias.copy_(torch.tensor([0, 1e4, 0]))
    assert torch.equal(model(batch).scores, model.experts[1](batch).scores)


@torch.no_grad()
def test_an_ensemble_is_the_mean_of_its_members(encoders):
    model, (_, batch) = mixture(encoders, gated=False), batch_of(EXAMPLES)
    torch.testing.assert_close(model(batch).scores, sum(member(batch).scores for member in model.experts) / 3)


@pytest.mark.parametrize("kind", [*HEADS, "bidaf", "mixture"])
@torch.no_grad()
def test_saving_and_loading_changes_nothing(encoders, tmp_path, kind):
    if kind in HEADS:
        model = TransformerModel.pretrained(encoders("modernbert"), kind, fresh_head=True).eval()
    else:
        model = bidaf() if kind == "bidaf" else mixture(encoders)
    for parameter in model.head_parameters():
        parameter.add_(0.01)
    _, batch = batch_of(EXAMPLES)
    loaded = read_weights(tmp_path, write_weights(model, tmp_path)).eval()
    assert torch.equal(loaded(batch).scores, model(batch).scores)
