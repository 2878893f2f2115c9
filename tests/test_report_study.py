"""The report at the end of the real workflow, on one small sheet with a tiny encoder."""

import shutil

import pandas as pd
import pytest
from studies import Study

from qa.paths import SAMPLE


@pytest.fixture(scope="module")
def study(tmp_path_factory, encoders):
    study = Study(tmp_path_factory.mktemp("sheet"))
    shutil.copytree(encoders(), study.folder / "encoder")
    shutil.copy(SAMPLE / "data/tickets.csv", study.folder)
    study.write(
        {
            "data": {"out_of_domain": [{"name": "tickets", "file": "tickets.csv", "split": {"train": 1.0}}]},
            "experiments": {"baseline": {"encoder": "encoder", "epochs": 0}, "best": {"epochs": 1}},
            "report": {"experiments": ["baseline", "best"]},
        }
    )
    study.run()
    return study


def test_only_training_data_gives_models_and_says_how_to_get_a_score(study):
    page = study.text("results/report.html")
    assert "Nothing was scored" in page and "<code>folds: 5</code>" in page
    assert "<code>results/models/best</code>" in page
    assert (study.folder / "results/models/best/model.safetensors").exists()
    assert "has a test split to score" in study.run("results/test/best.json", "-n", fails=True)


def test_folds_give_a_score_and_the_tables_agree_with_the_results(study, tmp_path):
    study = study.copy(tmp_path / "study")
    study.set("data/out_of_domain", [study.config["data"]["out_of_domain"][0] | {"folds": 2}])
    study.run(*(f"results/{split}/{name}.json" for split in ("val", "test") for name in ("baseline", "best")))
    study.run(before_job="faults:run_only_code_that_is_in_the_key")
    assert study.text("results/report.html").count("<h2>Cross-validation: tickets</h2>") == 1
    scores = pd.read_csv(study.folder / "results/report/scores.csv")
    assert scores["questions"].tolist() == [32, 32]
    results = [study.json(f"results/test/{name}.json")["f1"] for name in ("baseline", "best")]
    assert scores["f1"].tolist() == pytest.approx(results, abs=0.01)
    assert "| best | baseline |" in study.text("results/report/differences.md")
