"""The workflow end to end, on the sample's data with a tiny encoder."""

import json
import shutil

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from studies import Study
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from qa import Reader
from qa.data.parquet import load_examples
from qa.paths import ROOT

ATTACK = '<img src=x onerror="window.hacked=1"></script><b>bold</b>'
REPORTED = ["baseline", "dat_aug", "expected_f1_calibrated", "soup", "mixed", "few_shot", "bidaf"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, encoders):
    study = Study.create(tmp_path_factory.mktemp("a study"), encoders())
    path = study.folder / "data/tickets.csv"
    tickets = pd.read_csv(path)
    # One question on every passage has the same words and answer.
    tickets.loc[~tickets["context"].duplicated(), ["question", "answer"]] = ["What is the type?", "bold"]
    tickets.assign(context=tickets["context"] + f" {ATTACK}").to_csv(path, index=False)
    study.set("experiments/dat_aug", {"seeds": [1, 2]})
    study.set("experiments/soup", {"soup": ["dat_aug"]})
    study.set("experiments/mixed", {"extends": "moe", "experts": ["baseline", "dat_aug"]})
    study.set("experiments/few_shot", {"cross_validation": {"folds": 2, "checks": 2}})
    study.set("experiments/few_shot/decoder", {"rule": "practical"})
    study.set("report", {"experiments": REPORTED, "splits": ["test"]})
    study.run(before_job="faults:run_only_code_that_is_in_the_key")
    return study


def test_the_result_agrees_with_qa_score(study, qa):
    result = study.json("results/test/baseline.json")
    gold = [study.folder / f"results/examples/{name}/test.parquet" for name in result["sets"]]
    for suffix in ("json", "csv"):
        scored = json.loads(qa("score", *gold, study.folder / f"results/predictions/test/baseline.{suffix}")[1])
        assert [scored[key] for key in ("f1", "exact_match", "questions")] == [result["f1"], result["exact_match"], 36]
    assert result["seen_in_training"] == {"questions": 0, "questions_on_seen_passages": 0, "repeated": 0}
    assert result["course"].keys() == {"f1", "exact_match"}
    assert result["encoder"]["version"] and result["data"]["examples/news/train"]["sha256"]


@pytest.mark.parametrize("name", REPORTED)
def test_a_moved_model_gives_the_workflows_answers(study, tmp_path, name):
    reader = Reader.load(shutil.copytree(study.folder / "results/models" / name, tmp_path / "model"))
    examples = load_examples(
        study.folder / f"results/examples/{'nature' if name == 'bidaf' else 'recipes'}/test.parquet"
    )
    predictions = study.json(f"results/predictions/test/{name}.json")
    answers = reader.answer_many((example.question, example.context) for example in examples)
    assert [own[0].text for own in answers] == [predictions[example.id] for example in examples]
    assert reader.decoder.allow_null == (name == "bidaf")
    sheet = pd.read_csv(study.folder / f"results/answers/test/{name}.csv", index_col="id")
    scores = sheet["confidence"][[example.id for example in examples]].tolist()
    assert [own[0].score for own in answers] == pytest.approx(scores, abs=1e-3)


def test_each_questions_row_and_the_fitted_confidence(study):
    sheet = pd.read_csv(study.folder / "results/answers/test/baseline.csv", keep_default_na=False)
    assert sheet["f1"].mean() == pytest.approx(study.json("results/test/baseline.json")["f1"], abs=0.01)
    example = load_examples(study.folder / "results/examples/recipes/test.parquet")[0]
    assert sheet.loc[0, ["id", "question", "gold"]].tolist() == [example.id, example.question, example.references[0]]
    assert study.json("results/models/baseline/qa.json")["calibration"]["questions"] == 24
    assert "Answering less, and better" in study.text("results/report.html")


def test_confidence_costs_nothing_without_unseen_validation_questions(study, tmp_path):
    study = study.copy(tmp_path / "study")
    study.set("experiments/all_labels", {"extends": "baseline", "train_on_val": ["out_of_domain"]})
    assert not any(job.startswith(("tune", "predict")) for job in study.pending("results/models/all_labels"))


def test_a_linear_model_is_a_stock_one(study):
    folder = study.folder / "results/models/dat_aug"
    stock, report = AutoModelForQuestionAnswering.from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"]
    inputs = AutoTokenizer.from_pretrained(folder)("Who?", "The water.", return_tensors="pt")
    assert stock(inputs.input_ids).start_logits.shape == inputs.input_ids.shape


def test_seeds_soup_gate_and_cross_validation(study):
    result = study.json("results/test/dat_aug.json")
    assert result["f1"] == pytest.approx((result["seeds"]["1"]["f1"] + result["seeds"]["2"]["f1"]) / 2)
    one, two, soup = (
        load_file(study.folder / f"results/models/{n}/model.safetensors") for n in ("dat_aug", "dat_aug@2", "soup")
    )
    assert not torch.equal(one["qa_outputs.weight"], two["qa_outputs.weight"])
    torch.testing.assert_close(soup, {name: (one[name] + two[name]) / 2 for name in one})
    assert sum(study.json("results/test/mixed.json")["sets"]["leases"]["gate"]) == pytest.approx(1)
    history = study.json("results/models/few_shot/training.json")
    found = history["cross_validation"]
    assert found["f1"][found["shares"].index(found["chosen"])] == max(found["f1"])
    assert history["steps"] == round(found["chosen"] * 3 * -(-history["data"]["windows"] // 16))
    assert not (study.folder / "results/trained/expected_f1_calibrated").exists()


def test_scores_on_data_that_was_used_are_marked(study):
    study.run("results/val/expected_f1_calibrated.json")
    assert study.json("results/val/expected_f1_calibrated.json")["optimistic"] == ["tuned the decoder"]
    assert study.json("results/test/expected_f1_calibrated.json")["optimistic"] == []


def test_questions_that_training_repeats_are_counted(study):
    tickets = load_examples(study.folder / "results/examples/tickets/test.parquet")
    repeated = [example.id for example in tickets if example.question == "What is the type?"]
    result = study.json("results/test/few_shot.json")
    assert result["repeated_ids"] == repeated != []
    assert result["seen_in_training"] == {"questions": 0, "questions_on_seen_passages": 0, "repeated": len(repeated)}


def test_ten_pivots_by_ten_repeats(study, tmp_path):
    study = study.copy(tmp_path / "study")
    study.set("augment", {"translator": "translators:Shuffler"})
    study.set("experiments/ten", {"extends": "dat_aug", "paraphrase": ["leases"], "seed": 1, "max_steps": 2})
    study.run("results/val/ten.json")
    counts = [own for name, own in study.json("results/val/ten.json")["data"].items() if name.startswith("augmented")]
    assert [own["kept"] + own["duplicate"] + own["dropped"] for own in counts] == [12 * 10] * 10
    data = study.json("results/models/ten/training.json")["data"]
    assert data["paraphrases"] + data.get("paraphrases_repeated_across_pivots", 0) == sum(own["kept"] for own in counts)
    rows = pd.read_parquet(study.folder / "results/augmented/leases/ja.parquet")
    assert set(rows["repeat"]) == set(range(10))
    assert all(r.context[r.answers[0]["start"] :].startswith(r.answers[0]["text"]) for r in rows.itertuples())


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("experiments/dat_aug", {"epoch": 1}, "Did you mean 'epochs'?"),
        ("experiments/dat_aug", {"without": ["nope"]}, "this study has no set 'nope'"),
        ("experiments/dat_aug", {"epochs": 0}, "it sets adversary and paraphrase, yet has `epochs: 0`"),
        ("augment/pivots", [], "paraphrase needs a pivot"),
        ("experiments/baseline/head", "absent:Head", "cannot find the module 'absent'"),
        ("data/in_domain", [{"name": "gone", "train": "gone.json"}], "there is no file"),
    ],
)
def test_mistakes_stop_the_workflow_before_any_job(encoders, tmp_path, path, value, message):
    study = Study.create(tmp_path, encoders())
    study.set(path, value)
    output = study.run("results/test/dat_aug.json", fails=True)
    assert message in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_both_studies_plan_at_full_scale(tmp_path):
    shutil.copy(ROOT / "config.yaml", tmp_path)
    jobs = Study(tmp_path).pending("papers")
    assert sum(job.startswith("translate") for job in jobs) == 3 * 10 * 2
    assert {"train moe", "train bidaf", "train chunk_ranker_paper", "score test expected_f1"} <= jobs


@pytest.mark.parametrize(("options", "limited"), [((), False), (("--max-jobs-per-timespan", "5/1s"), True)])
def test_the_scheduler_polls_only_under_a_limit_that_was_asked_for(encoders, tmp_path, options, limited):
    study = Study.create(tmp_path, encoders())
    report = "onsuccess:\n    print('limited:', bool(workflow.scheduler.job_rate_limiter), flush=True)\n"
    (tmp_path / "Snakefile").write_text(f"include: {str(ROOT / 'Snakefile')!r}\n{report}")
    assert f"limited: {limited}" in study.run("results/examples/news/train.json", *options)


def test_lint(tmp_path):
    shutil.copy(ROOT / "config.yaml", tmp_path)
    assert "in a good condition" in Study(tmp_path).run("--lint")
