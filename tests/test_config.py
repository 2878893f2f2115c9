import re

import pytest

from qa.config.load import load_study
from qa.errors import UserError
from qa.pipeline.runs import Part, Run

DATA = """
data:
  in_domain: [{name: a, train: a, val: a}, {name: b, train: b, val: b}]
  out_of_domain: [{name: c, file: c, split: {train: 0.5, val: 0.2}}]
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_text(text)
        return load_study(tmp_path / "config.yaml")

    return load


def test_layers_and_extends(load):
    study = load(
        DATA + "augment: {pivots: [no]}\nexperiments:\n  baseline: {learning_rate: 1e-4, seeds: [1, 2]}\n"
        "  mine: {extends: dat_aug, adversary: {weight: 0.01}, seed: 7, decoder: {method: Expected-F1}}"
    )
    mine = study.experiments["mine"]
    assert (list(study.data.sets), study.augment.pivots, study.augment.repeats) == (["a", "b", "c"], ["no"], 10)
    assert (mine.learning_rate, mine.adversary.weight, mine.seeds) == (1e-4, 0.01, [7])
    assert (mine.decoder.method, mine.decoder.max_answer_tokens) == ("expected_f1", 30)
    assert study.experiments["moe"].experts == ["expert_a", "expert_b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "experiments: {x: {learning_rat: 1}}",
            "experiments.x: unknown key 'learning_rat'. Did you mean 'learning_rate'?",
        ),
        ("experiment: {}", "Did you mean 'experiments'?"),
        ("experiments: {x: {extends: dat_ag}}", "Did you mean 'dat_aug'?"),
        ("experiments: {x: {head: pointr}}", "Did you mean 'pointer'?"),
        ("experiments: {x: {extends: y}, y: {start_from: x}}", "x -> y -> x"),
        ("experiments: {x: {epochs: -1}}", "experiments.x.epochs: "),
        ("experiments: {x: {windows: {overlap: 380}}}", "would never advance"),
        ("experiments: {few_shot: {encoder: other}}", "this comes from 'baseline'"),
        ("experiments: {../x: {}}", "goes into file names"),
        ("data: {in_domain: [{name: a, trian: x}]}", "data.in_domain.entry 1: unknown key 'trian'"),
        ("data: {in_domain: [{name: a, file: x}]}", "'file' and 'split' go together"),
        ("data: {in_domain: [{name: a, train: x}], squad2: [{name: a, train: x}]}", "'a' is listed twice"),
        ("data_seed: 1\ndata_seed: 2", "line 2: found duplicate key"),
        ("a:\n\tb", "line 2"),
        ("", "it is empty"),
        ("revisions: {distilbert-base-uncased: abc}", "Did you mean 'distilbert/distilbert-base-uncased'?"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load(text)


def test_what_runs_train_on(load):
    study = load(DATA + "augment: {pivots: [de]}")
    a, b, c = (Part(name, "train") for name in "abc")
    assert Run.named(study, "dat_aug").train == [a, b, c, Part("c", "train", "de")]
    assert Run.named(study, "dat_aug").select == [Part("a", "val"), Part("b", "val")]
    assert Run.named(study, "expert_b").select == [Part("b", "val")]
    assert Part("c", "val", "de") in Run.named(study, "dat_aug_with_val").train
    assert Run.named(study, "expected_f1_calibrated").owner.name == "baseline"
    with pytest.raises(UserError, match="no set 'relation_extraction'"):
        assert Run.named(study, "dat_aug_without_re").train


def test_a_study_with_no_in_domain_sets(load):
    study = load("data: {out_of_domain: [{name: c, train: c, val: c}]}\nexperiments: {originals: {checkpoint: last}}")
    assert Run.named(study, "originals").select == []
    study = load(
        "data: {out_of_domain: [{name: c, train: c, val: c}]}\nexperiments: {mine: {extends: dat_aug, paraphrase: []}}"
    )
    assert Run.named(study, "aug").select == [Part("c", "val")]
    with pytest.raises(UserError, match="at least two domains"):
        assert Run.named(study, "mine").train
