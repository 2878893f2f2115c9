"""The README's path from a spreadsheet to a tuned model."""

import shutil

import pytest
from safetensors.torch import load_file
from studies import Study
from tiny import sample

from qa.paths import SAMPLE

TICKETS = SAMPLE / "data/tickets.csv"


@pytest.fixture
def study(qa, encoders, tmp_path):
    """As `qa init` writes it, but for a small encoder and a test translator."""
    assert "snakemake results/report.html" in qa("init", tmp_path, "--data", TICKETS)[1]
    shutil.copytree(encoders(), tmp_path / "encoder")
    text = (tmp_path / "config.yaml").read_text().replace("deepset/tinyroberta-squad2", "encoder")
    (tmp_path / "config.yaml").write_text(
        text.replace("model: google/flan-t5-base", "translator: 'translators:Shuffler'")
    )
    return Study(tmp_path)


def weights(study, name):
    return load_file(study.folder / f"results/models/{name}/model.safetensors")["qa_outputs.weight"]


def test_tuning_teaches_the_model_the_sheets_answers(study, qa, tmp_path):
    study.run("results/report.html", "--config", "experiments={best: {epochs: 60, learning_rate: 0.003}}")
    assert "| best | baseline |" in study.text("results/report/differences.md")
    trained_on = set(study.column("results/examples/tickets/train.parquet", "id"))
    right = dict.fromkeys(("baseline", "best"), 0)
    for example in [example for example in sample("tickets") if example.id in trained_on][:8]:
        (tmp_path / "ticket.txt").write_text(example.context)
        for name in right:
            out = qa(
                "ask", "--model", study.folder / "results/models" / name, example.question, tmp_path / "ticket.txt"
            )[1]
            right[name] += out.startswith(f"{example.references[0]}  ")
    assert right["baseline"] <= 1 and right["best"] >= 5, right


def test_every_experiment_that_names_training_trains(study):
    names = ["baseline", "originals", "aug", "dat_aug"]
    study.run(*(f"results/models/{name}" for name in names))
    assert len({weights(study, name).numpy().tobytes() for name in names}) == len(names)


def test_one_that_inherits_no_epochs_is_an_error(study):
    mine = "experiments={mine: {extends: baseline, learning_rate: 0.1}}"
    assert "'mine': it sets learning_rate, yet has `epochs: 0`" in study.run(
        "results/test/mine.json", "--config", mine, fails=True
    )


def test_the_sample_plans_and_is_not_overwritten(qa, tmp_path):
    assert qa("init", tmp_path)[0] == 0
    assert "train dat_aug" in Study(tmp_path).pending()
    assert "exists already" in qa("init", tmp_path)[2]


@pytest.mark.parametrize(("passages", "expected"), [(1, "has one passage"), (2, "The study is ready")])
def test_init_needs_a_passage_to_train_on_and_another_to_test(qa, tmp_path, passages, expected):
    rows = [f"Who is {i}?,Ann has room {i % passages},Ann" for i in range(10)]
    (tmp_path / "own.csv").write_text("\n".join(["question,context,answer", *rows]))
    status, out, error = qa("init", tmp_path / "study", "--data", tmp_path / "own.csv")
    assert (status, expected in out + error) == (passages == 1, True)
