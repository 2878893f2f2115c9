"""The README's path from a spreadsheet to a tuned model."""

import json
import shutil

import pandas as pd
import pytest
from safetensors.torch import load_file
from studies import Study
from tiny import sample

from qa import Reader
from qa.config.load import load_study
from qa.config.schema import Split
from qa.data.parquet import load_examples
from qa.data.read import Use, read_examples
from qa.data.split import deal_folds, split_by_passage
from qa.data.split import sample as drawn
from qa.paths import SAMPLE

TICKETS = SAMPLE / "data/tickets.csv"


def init(qa, encoder, folder, *data):
    """As `qa init` writes it, but for a small encoder and a test translator."""
    assert "snakemake results/report.html" in qa("init", folder, *(f"--data={path}" for path in data))[1]
    shutil.copytree(encoder, folder / "encoder")
    text = (folder / "config.yaml").read_text().replace("deepset/tinyroberta-squad2", "encoder")
    text = text.replace("model: google/flan-t5-base", "translator: 'translators:Shuffler'")
    # A random encoder needs far more than the recipe gives a trained one.
    text = text.replace("  originals:", "  best: {epochs: 40, learning_rate: 0.003}\n  originals:")
    (folder / "config.yaml").write_text(text)
    return Study(folder)


@pytest.fixture
def study(qa, encoders, tmp_path):
    return init(qa, encoders(), tmp_path, TICKETS)


def weights(study, name):
    return load_file(study.folder / f"results/models/{name}/model.safetensors")["qa_outputs.weight"]


def test_the_delivered_model_learns_every_label_and_is_judged_without_them(study, qa):
    study.run(before_job="faults:run_only_code_that_is_in_the_key")
    assert "| best | baseline |" in study.text("results/report/differences.md")
    delivered = {}
    for name in ("baseline", "best"):
        (study.folder / "predicted.json").write_text(
            qa("predict", "--model", study.folder / "results/models" / name, TICKETS)[1]
        )
        delivered[name] = json.loads(qa("score", TICKETS, study.folder / "predicted.json")[1])["f1"]
    before, after = (study.json(f"results/test/{name}.json") for name in ("baseline", "best"))
    assert delivered["baseline"] == pytest.approx(before["f1"])
    # It knows its labels by heart, and the verdict is not taken in by that.
    assert max(before["f1"], after["f1"]) < 40 < 70 < delivered["best"]
    assert before["decoder"] == after["decoder"]
    assert (after["questions"], after["optimistic"], after["cross_validated"]) == (32, [], ["tickets"])
    assert after["seen_in_training"]["questions_on_seen_passages"] == 0

    examples = load_examples(study.folder / "results/examples/tickets/train.parquet")
    predictions = study.json("results/predictions/test/best.json")
    for fold in (1, 5):
        own, folder = [e for e in examples if e.fold == fold], f"results/trained/best+{fold}"
        assert study.json(f"{folder}/training.json")["data"]["questions"] == 32 - len(own)
        reader = Reader.load(study.folder / folder, decode="consensus")
        assert [reader.answer(e.question, e.context)[0].text for e in own] == [predictions[e.id] for e in own]
    assert qa("prune", study.folder)[1] == "Nothing stored is unused.\n"

    tuned = "experiments={tuned: {extends: best, allow_null: true, decoder: {threshold: tune}}}"
    assert "steps on" not in study.run("results/test/tuned.json", "--config", tuned)
    assert study.json("results/test/tuned.json")["optimistic"] == ["tuned the decoder"]


def test_a_correction_comes_back(qa, encoders, tmp_path):
    (tmp_path / "leases").mkdir()
    for number, context in enumerate(list(dict.fromkeys(example.context for example in sample("leases")))[:2]):
        (tmp_path / f"leases/{number}.txt").write_text(context)
    (tmp_path / "questions.txt").write_text("What is it?\nWho is it?")
    sheet, document = tmp_path / "answers.csv", tmp_path / "leases/0.txt"
    assert qa("extract", tmp_path / "questions.txt", tmp_path / "leases", "-o", sheet, "--model", encoders())[0] == 0
    rows = pd.read_csv(sheet, dtype=str, keep_default_na=False).set_index(["document", "question"])
    rows.loc[("leases/1.txt", "Who is it?"), "reviewed"] = "yes"

    study = None
    for first in (3, 12):
        rows.loc[("leases/0.txt", "What is it?"), "correction"] = right = " ".join(
            document.read_text().split()[first : first + 2]
        )
        rows.to_csv(sheet)
        study = study or init(qa, encoders(), tmp_path / "study", sheet)
        pending = study.pending("results/models/best")
        assert ("train baseline" in pending, "train best" in pending) == (first == 3, True)
        study.run("results/models/best")
        out = qa("ask", "--model", study.folder / "results/models/best", "What is it?", document)[1]
        assert out.startswith(f"{right}  ")
    assert study.json("results/models/best/training.json")["data"]["questions"] == 2
    assert not study.pending("results/models/best")
    document.write_text(f"{document.read_text()} The end.")
    assert "train best" in study.pending("results/models/best")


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


@pytest.mark.parametrize(("passages", "questions", "folds"), [(1, 10, 5), (2, 3, 3), (1, 1, None)])
def test_init_takes_a_single_document_and_a_few_labels(qa, tmp_path, passages, questions, folds):
    rows = [f"Who is {i}?,Ann has room {i % passages},Ann" for i in range(questions)]
    (own := tmp_path / "own.csv").write_text("\n".join(["question,context,answer", *rows]))
    assert qa("init", tmp_path / "study", "--data", own)[0] == 0
    assert load_study(tmp_path / "study/config.yaml").data.sets["own"].folds == folds
    if folds:
        assert {e.fold for e in deal_folds(read_examples(own, Use.TRAIN), folds, 0)} == set(range(1, folds + 1))


def test_a_share_is_a_share_and_a_correction_is_trained_on():
    tickets = sample("tickets")
    assert split_by_passage(tickets, Split(train=1.0), 0) == {"train": tickets}
    assert len(split_by_passage(tickets, Split(train=1), 0)["train"]) == 4
    for row in range(0, 32, 4):
        marked = [example._replace(corrected=n == row) for n, example in enumerate(tickets)]
        train = split_by_passage(marked, Split(train=0.25, val=0.25), 0)["train"]
        assert len(train) == 8
        assert marked[row] in drawn(train, 1, 0)
