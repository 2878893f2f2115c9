import os
import signal
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from runs import Runs, assert_alike
from tiny import CPU, labelled, sample, settings, tokenizer, training_set, windows_of
from transformers import AutoModelForQuestionAnswering

from qa.config.load import default_experiment
from qa.data.parquet import write_examples
from qa.data.split import deal_folds
from qa.errors import UserError
from qa.files import read_json
from qa.inference.backends.pytorch import predict
from qa.models.adversary import Adversary
from qa.models.batch import Batch
from qa.models.bidaf import BiDAF
from qa.models.mixture import Mixture
from qa.models.transformer import TransformerModel
from qa.train.batches import Batches
from qa.train.checkpoint import Checkpoint, Stopped
from qa.train.loop import Loop
from qa.train.mismatch import mismatch
from qa.train.monitor import Monitor
from qa.train.objective import Objective
from qa.train.optimizer import Optimizer
from qa.train.probe import probe
from qa.train.validation import Validation

WHOLE = default_experiment().windows
DOMAINS = ("recipes", "tickets", "leases")


def three_domains():
    each = [windows_of(sample(name)[:24]) for name in DOMAINS]
    return training_set([w for own in each for w in own], [k for k, own in enumerate(each) for _ in own])


def adversarial(encoders, weight):
    torch.manual_seed(0)
    return Objective(TransformerModel.pretrained(encoders(), "linear"), Adversary(32, 3), weight)


def fit(objective, data, path, *, validation=None, at=(), monitor=None, minutes=99, **changes):
    batches = Batches(data, settings(**changes), seed=1)
    loop = Loop(objective, batches, Checkpoint(path / "checkpoint", minutes), monitor or Monitor())
    return loop.run(batches.total, validation, at)


def weights(module):
    return {name: value.clone() for name, value in module.state_dict().items()}


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def without_dropout(model):
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


@pytest.mark.parametrize("tokens_per_pass", [4096, 100])
def test_training_equals_a_plain_loop_on_the_stock_model(encoders, tmp_path, tokens_per_pass):
    data = training_set(windows_of(sample("tickets")[:8]))
    changes = {"learning_rate": 1e-3, "weight_decay": 0.1, "clip": 0.5, "batch_size": 5, "max_steps": 4}
    model = without_dropout(TransformerModel.pretrained(encoders(), "linear"))
    fit(Objective(model), data, tmp_path, tokens_per_pass=tokens_per_pass, **changes)

    stock = AutoModelForQuestionAnswering.from_pretrained(encoders()).eval()
    matrices, rest = ([p for p in stock.parameters() if (p.ndim > 1) == big] for big in (True, False))
    optimizer = torch.optim.AdamW(
        [{"params": matrices}, {"params": rest, "weight_decay": 0}], 1e-3, eps=1e-6, weight_decay=0.1
    )
    for windows, _ in islice(Batches(data, settings(**changes), 1).starting_at(0), 4):
        for w in windows:
            labels = {"start_positions": torch.tensor([w.start]), "end_positions": torch.tensor([w.end])}
            (stock(torch.tensor(w.input_ids)[None], **labels).loss / len(windows)).backward()
        torch.nn.utils.clip_grad_norm_(stock.parameters(), 0.5)
        optimizer.step()
        optimizer.zero_grad()
    torch.testing.assert_close(weights(model.encoder.stock), weights(stock.base_model), atol=1e-4, rtol=0)


def test_bf16_keeps_steps_too_small_for_it():
    parameter = torch.nn.Parameter(torch.ones(4))
    optimizer = Optimizer([parameter], settings(), {parameter}, {})
    for step in range(300):
        optimizer.accumulate(parameter.sum())
        optimizer.step(step, 300)
    assert parameter.dtype == torch.bfloat16
    assert optimizer.masters[0][0].item() == pytest.approx(1 - 300 * 3e-5, abs=2e-5)
    assert parameter[0].item() < 1


def walk(steps, **changes):
    """Under a constant gradient, each of Adam's steps is as long as its learning rate."""
    parameter = torch.nn.Parameter(torch.zeros(1))
    optimizer = Optimizer([parameter], settings(learning_rate=1, **changes), (), {})
    for step in range(steps):
        optimizer.accumulate(-parameter.sum())
        optimizer.step(step, steps)
        yield parameter.item(), optimizer.product[0].item()


def test_the_rate_warms_up_and_decays():
    places = [place for place, _ in walk(6, schedule="linear", warmup=0.34)]
    assert np.diff([0, *places]) == pytest.approx([1 / 3, 2 / 3, 1, 0.75, 0.5, 0.25], abs=1e-4)


def test_the_average_follows_closely_at_first_and_then_lags():
    lags = [place - average for place, average in walk(300, ema=0.9)]
    # An average that keeps 0.9 of itself trails a steady walk by nine steps.
    assert lags[0] < 0.2
    assert lags[-1] == pytest.approx(9, abs=0.01)


def test_the_gate_learns_to_route_at_the_default_settings(encoders, tmp_path):
    data, experts = three_domains(), []
    torch.manual_seed(0)
    for domain in range(3):
        experts.append(without_dropout(TransformerModel.pretrained(encoders(), "linear")))
        fit(Objective(experts[-1]), data.where(data.domains == domain), tmp_path, epochs=12, learning_rate=5e-3)
        experts[-1].freeze_below_top()
    # As in a real table, the entries are small and share most of their value.
    model = Mixture(experts, 0.05 * (1 + torch.randn(tokenizer().get_vocab_size(), 256)))
    model.gate.standardise(data.windows)
    fit(Objective(model), data, tmp_path, epochs=99, max_steps=100)
    saved = Mixture.read(tmp_path, model.write(tmp_path))
    gates, again = (np.array([own.gate for own in predict(one.eval(), data.windows)]) for one in (model, saved))
    np.testing.assert_allclose(again, gates, atol=1e-3)
    assert min(gates[data.domains == domain, domain].mean() for domain in range(3)) > 0.6


@pytest.mark.parametrize("group", ["model", "adversary"])
def test_each_optimizer_changes_only_its_own_parameters(encoders, group):
    objective, data = adversarial(encoders, 5.0), three_domains()
    optimizers = {name: Optimizer(own, settings(), (), {}) for name, own in objective.groups().items()}
    before = {name: weights(getattr(objective, name)) for name in optimizers}
    losses, _ = objective(Batch.pack(data.windows[::9], CPU, data.domains[::9].tolist()))
    optimizers[group].accumulate(losses[group])
    for optimizer in optimizers.values():
        optimizer.step(0, 1)
    assert {name for name in before if not same(before[name], weights(getattr(objective, name)))} == {group}


def test_the_adversarial_loss_is_the_divergence_from_uniform():
    adversary, summary = Adversary(4, 3).eval(), 9 * torch.randn(5, 4)
    guess = torch.distributions.Categorical(logits=adversary.layers(summary))
    divergence = torch.distributions.kl_divergence(torch.distributions.Categorical(torch.ones(3)), guess)
    torch.testing.assert_close(adversary.certainty(summary), divergence.mean())


def test_a_strong_adversary_hides_the_domain_from_the_discriminator(encoders, tmp_path):
    data, accuracy = three_domains(), {}
    # A pretrained encoder's [CLS] gives the domain away; a random one must be taught to.
    torch.manual_seed(0)
    revealing = TransformerModel.pretrained(encoders(), "linear")
    optimizer = torch.optim.Adam(revealing.parameters(), 3e-3)
    for windows, domains in islice(Batches(data, settings(), 0).starting_at(0), 25):
        batch = Batch.pack(windows, CPU, domains)
        torch.nn.functional.cross_entropy(revealing(batch).summary[:, :3], batch.domain).backward()
        optimizer.step()
        optimizer.zero_grad()
    for weight in (0.0, 20.0):
        objective = adversarial(encoders, weight)
        objective.model.load_state_dict(revealing.state_dict())
        curve = fit(objective, data, tmp_path, epochs=8, learning_rate=1e-3).curve
        accuracy[weight] = np.mean([point["discriminator_accuracy"] for point in curve[-16:]])
    assert accuracy[20.0] < accuracy[0.0] - 0.2


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_frozen_weights_are_untouched_and_get_no_backward_pass(encoders, tmp_path, precision):
    experts = [TransformerModel.pretrained(encoders(), "linear", fresh_head=True) for _ in range(2)]
    reached = []
    for expert in experts:
        expert.freeze_below_top()
        expert.encoder.blocks[0].register_forward_hook(lambda _, __, output: reached.append(output.requires_grad))
    model = Mixture(experts, experts[0].encoder.stock.get_input_embeddings().weight)
    before = weights(model)
    fit(Objective(model), three_domains(), tmp_path, max_steps=3, precision=precision)
    changed = {name for name, value in weights(model).items() if not torch.equal(value, before[name])}
    assert all(any(part in name for part in ("layer.1.", "head.", "gate.layers")) for name in changed)
    assert {"gate.layers.0.weight", "experts.1.encoder.stock.transformer.layer.1.ffn.lin1.weight"} <= changed
    assert reached and not any(reached)


class Interrupting(Monitor):
    def __init__(self, step, action):
        super().__init__()
        self.step, self.action = step, action

    def stepped(self, step):
        if step == self.step:
            self.action()


def crash():
    raise MemoryError


@pytest.mark.parametrize("changes", [{"precision": "bf16"}, {"ema": 0.9, "optimizer": "adadelta", "learning_rate": 1}])
def test_a_stopped_run_resumes_to_the_same_weights(encoders, tmp_path, changes):
    data, examples = three_domains(), sample("search")
    options = {"validation": Validation([(examples, windows_of(examples))], False), "at": (2, 6, 9), "max_steps": 9}
    options |= {"batch_size": 40, "learning_rate": 1e-3} | changes
    unbroken = adversarial(encoders, 0.1)
    record = fit(unbroken, data, tmp_path / "unbroken", **options)

    # SIGTERM just before a validation, then a crash that leaves only the last timed checkpoint.
    with pytest.raises(Stopped):
        monitor = Interrupting(2, lambda: os.kill(os.getpid(), signal.SIGTERM))
        fit(adversarial(encoders, 0.1), data, tmp_path, monitor=monitor, **options)
    with pytest.raises(MemoryError):
        fit(adversarial(encoders, 0.1), data, tmp_path, monitor=Interrupting(8, crash), minutes=0, **options)
    resumed = adversarial(encoders, 0.1)
    assert fit(resumed, data, tmp_path, monitor=Interrupting(7, crash), **options) == record
    assert same(weights(resumed), weights(unbroken))


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    checkpoint = Checkpoint(tmp_path / "checkpoint", 0)
    checkpoint.save({"model": {"w": torch.ones(1)}}, {"step": 1})

    def half_written(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("qa.train.checkpoint.save_file", half_written)
    with pytest.raises(UserError, match="No space left"):
        checkpoint.save({"model": {"w": torch.zeros(1)}}, {"step": 2})
    assert checkpoint.load() == ({"model": {"w": torch.ones(1)}}, {"step": 1})
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint"]


def test_the_best_checkpoint_is_kept(encoders, tmp_path):
    scores, seen = iter([10.0, 30.0, 20.0]), []

    def validation(model, poll):
        seen.append(weights(model))
        return {"val_f1": next(scores)}, []

    model = TransformerModel.pretrained(encoders(), "linear")
    assert (
        fit(Objective(model), three_domains(), tmp_path, validation=validation, at=(1, 2, 3), max_steps=3).best_step
        == 2
    )
    assert [same(weights(model), own) for own in seen] == [False, True, False]


def test_a_nan_loss_stops_the_run(encoders, tmp_path):
    with pytest.raises(UserError, match="NaN"):
        fit(adversarial(encoders, 1.0), three_domains(), tmp_path, learning_rate=1e30)


def test_a_mismatched_window_is_one_passages_question_on_another():
    examples = sample("leases")
    windows = windows_of(examples, sizes=WHOLE)
    made = mismatch([(window, hash(examples[window.example].context)) for window in windows], 0.5, WHOLE.length, 0)
    assert len(made) == 16
    for window, home in made:
        asker, host = examples[window.example], examples[windows[home].example]
        (wanted,) = windows_of([labelled(asker.question, host.context)], sizes=WHOLE)
        assert (window[1:-2], window.input_ids.tolist()) == (wanted[1:-2], wanted.input_ids.tolist())
        assert not any(e.context == host.context and e.question == asker.question for e in examples)


@pytest.mark.parametrize("readable", [True, False])
def test_the_probe_reads_a_domain_that_is_there_and_no_other(encoders, readable):
    windows, dice = three_domains().windows[:60] * 5, np.random.default_rng(0)
    domains = dice.integers(3, size=len(windows))
    if readable:
        windows = [
            w._replace(input_ids=np.r_[9 + own, w.input_ids[1:]]) for w, own in zip(windows, domains, strict=True)
        ]
    data = training_set(windows, domains)
    data.passages = np.arange(len(windows))
    found = probe(adversarial(encoders, 1.0), data, 0)
    assert found["probe"] == pytest.approx(1 if readable else found["chance"], abs=0.15)


def test_a_fold_that_is_left_out_neither_trains_a_model_nor_chooses_its_steps(encoders, tmp_path):
    runs, models = Runs(tmp_path, encoders()), []
    run = runs.assignment(cross_validation={"folds": 2, "checks": 2}, max_steps=2)
    for name in ("as written", "spoilt"):
        for part in run.train:
            examples = deal_folds(sample(part.set)[:14], 3, 0)
            spoil = name == "spoilt"
            write_examples(
                [e._replace(references=(e.context,)) if spoil and e.fold == 1 else e for e in examples], part.examples
            )
        models.append(runs.train(name, run, fold=1))
    assert_alike(*models, 0)
    data = read_json(models[0] / "training.json")["data"]
    assert 0 < data["left_out_for_the_fold"] == 42 - data["questions"]


def test_sampling():
    data = training_set(list(range(100)), [0] * 90 + [1] * 10)
    data.misses[:40] = True

    def epoch(number=0, **changes):
        batches = Batches(data, settings(**changes), 0)
        return [
            row
            for rows, _ in islice(batches.starting_at(number * batches.per_epoch), batches.per_epoch)
            for row in rows
        ]

    assert sorted(epoch()) == list(range(100))
    assert epoch() != epoch(1)
    assert Counter(row < 40 for row in epoch(keep_empty_windows=0.25)) == {True: 10, False: 60}
    assert Counter(row < 40 for row in epoch(max_empty_windows=0.5)) == {True: 30, False: 60}
    assert [Batches(data, settings(epochs=epochs, min_steps=9), 0).total for epochs in (0, 1, 2)] == [0, 9, 14]
    assert Counter(row < 90 for row in epoch(balance_domains=True)) == {True: 50, False: 50}


@pytest.mark.parametrize("kind", ["linear", "pointer", "dynamic_decoder", "chunk_ranker_softmax", "bidaf"])
def test_a_model_can_overfit_with_unanswerable_questions(encoders, tmp_path, kind):
    examples = sample("nature")[:12]
    windows = windows_of(examples, sizes=WHOLE)
    torch.manual_seed(0)
    if kind == "bidaf":
        model = BiDAF(torch.randn(tokenizer().get_vocab_size(), 32), frozen=False, hidden=16)
    else:
        model = TransformerModel.pretrained(encoders("bert"), kind)
    validation = Validation([(examples, windows)], allow_null=True)
    options = {"epochs": 150, "learning_rate": 1e-2 if kind == "bidaf" else 3e-3, "clip": 1.0}
    record = fit(
        Objective(without_dropout(model)),
        training_set(windows),
        tmp_path,
        validation=validation,
        at=(100, 150),
        **options,
    )
    assert max(own["val_f1"] for own in record.evaluations) > 95
