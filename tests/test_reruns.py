"""The promise of docs/workflow.md, row by row, on the real workflow."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from studies import Study

from qa.paths import ROOT

EXPERTS = [f"results/trained/expert_{name}" for name in ("encyclopedia", "news", "search")]
TARGETS = ["results/val/dat_aug.json", "results/val/tuned.json", *EXPERTS]
TARGET_SETS = ("recipes", "tickets", "leases")
WEIGHTS = "results/trained/dat_aug/model.safetensors"


def onward(run):
    return {f"train {run}", f"predict val {run}"} | decoding(run)


def decoding(run):
    return {f"tune {run}", f"deliver {run}", f"decode val {run}", f"score val {run}"}


@pytest.fixture(scope="module")
def built(tmp_path_factory, encoders):
    study = Study.create(tmp_path_factory.mktemp("built"), encoders())
    study.set("experiments/tuned", {"extends": "pointer", "decoder": {"threshold": "tune"}})
    study.run(*TARGETS)
    return study


@pytest.fixture
def study(built, tmp_path):
    return built.copy(tmp_path / "study")


@pytest.fixture
def edit_code(study, tmp_path):
    study.own_project(tmp_path / "project")
    return study.edit


def test_what_changes_nothing_reruns_nothing(study, edit_code):
    edit_code("src/qa/train/loop.py", '"""The training loop."""', '"""Reworded."""\n# A comment.')
    edit_code("workflow/scripts/job.py", "main(*", "# A comment.\nmain(*")
    edit_code("src/qa/train/loop.py", "the loss turned NaN or infinite", "the loss is no longer a number")
    edit_code("src/qa/pipeline/stages/train.py", "Resources(", "Resources(1 + ")
    (study.folder / "data/news.json").touch()
    study.set("experiments/dat_aug", {"tokens_per_pass": 100})
    study.set("augment/google", {"pause": 9})
    study.set("workers", 2)
    study.set("checkpoint_minutes", 3)
    study.write({k: dict(reversed(v.items())) if isinstance(v, dict) else v for k, v in reversed(study.config.items())})
    assert "Nothing to be done" in study.run(*TARGETS, "--cores", "1")


@pytest.mark.parametrize("change", [{"adversary": {"weight": 0.5}}, {"learning_rate": 1e-4}, {"seed": 1}])
def test_a_training_setting(study, change):
    study.set("experiments/dat_aug", change)
    assert study.pending(*TARGETS) == onward("dat_aug")


def test_a_dry_run_says_what_changed(study, edit_code):
    study.set("experiments/dat_aug", {"learning_rate": 0.25})
    (path := study.folder / "data/news.json").write_text(path.read_text() + "\n")
    edit_code("src/qa/models/heads/pointer.py", "torch.tanh", "torch.relu")
    lines = study.run(*TARGETS, "-n").splitlines()
    assert "Stale: train dat_aug: changed learning_rate from 0.001 to 0.25." in lines
    assert "Stale: read news train: changed the file data/news.json." in lines
    assert "Stale: train pointer: changed the code in qa.models.heads.pointer." in lines
    assert not any("batch_size" in line for line in lines)


def test_a_decoder_setting(study):
    study.set("experiments/dat_aug", {"decoder": {"max_answer_tokens": 1}})
    assert study.pending(*TARGETS) == decoding("dat_aug")
    study.run(*TARGETS)
    assert all(len(text.split()) == 1 for text in study.json("results/predictions/val/dat_aug.json").values())


def test_one_more_pivot(study):
    study.set("augment/pivots", ["fr", "de"])
    new = {job for s in TARGET_SETS for job in (f"translate {s} fr", f"relabel {s} fr", f"tokenize {s} train.fr")}
    assert study.pending(*TARGETS) == new | onward("dat_aug")


def test_the_relabelling_cutoff(study):
    study.set("augment/min_similarity", 0.9)
    again = {job for name in TARGET_SETS for job in (f"relabel {name} de", f"tokenize {name} train.de")}
    assert study.pending(*TARGETS) == again | onward("dat_aug")


def test_one_sets_file_with_an_older_time(study):
    path = study.folder / "data/news.json"
    path.write_text(path.read_text().replace("How many", "What number of"))
    os.utime(path, (0, 0))
    read = {f"{rule} news {split}" for rule in ("read", "tokenize") for split in ("train", "val")}
    assert study.pending(*TARGETS) == read | {"train expert_news"} | onward("dat_aug")


def test_deleted_intermediate_files_hide_no_change(study):
    for name in ("examples", "windows", "trained", "logits"):
        shutil.rmtree(study.folder / "results" / name)
    study.set("data_seed", 7)
    assert onward("dat_aug") <= study.pending(TARGETS[0])


def test_scoring_code(study, edit_code):
    edit_code("src/qa/evaluate/metrics.py", "(a|an|the)", "(a|an)")
    assert study.pending(*TARGETS) == decoding("tuned") | decoding("dat_aug")


def test_one_decoders_code(study, edit_code):
    edit_code("src/qa/inference/decoders/consensus.py", "VOTERS = 40", "VOTERS = 20")
    assert study.pending(*TARGETS) == set()
    edit_code("src/qa/inference/decoders/highest.py", "wanted * 64", "wanted * 32")
    assert study.pending(*TARGETS) == decoding("tuned") | decoding("dat_aug")


def test_one_heads_code(study, edit_code):
    edit_code("src/qa/models/heads/pointer.py", "torch.tanh", "torch.relu")
    edit_code("src/qa/models/heads/dynamic_decoder.py", "POOL = 16", "POOL = 8")
    pointer = {"train pointer", "predict val pointer", "tune tuned"}
    assert study.pending(*TARGETS) == pointer | {"deliver tuned", "decode val tuned", "score val tuned"}


def test_changing_back_finds_the_model_and_prune_finds_the_other(study, built, qa):
    assert qa("prune", study.folder)[1] == "Nothing stored is unused.\n"
    study.set("experiments/dat_aug", {"seed": 1})
    study.run("results/trained/dat_aug")
    other = study.json("results/trained/dat_aug/qa.json")["stored"]
    study.write(built.config)
    study.run(*TARGETS)
    assert "Found in the store" in study.text("results/logs/train/dat_aug.log")
    assert study.json(TARGETS[0]) == built.json(TARGETS[0])

    stored = study.folder / "results/store"
    before = set(stored.glob("*/*/finished"))
    assert other in qa("prune", study.folder)[1]
    assert set(stored.glob("*/*/finished")) == before
    qa("prune", study.folder, "--delete")
    assert set(stored.glob("*/*/finished")) == before - {stored / other / "finished"}


def test_a_copy_without_snakemakes_records_neither_retrains_nor_goes_stale(study, tmp_path, monkeypatch):
    assert study.pending(*TARGETS) == set()
    shutil.rmtree(study.folder / ".snakemake")
    study.set("experiments/dat_aug", {"decoder": {"max_answer_tokens": 2}})
    monkeypatch.setenv("TRANSLATOR_TALLY", str(tmp_path / "tally"))
    study.run(TARGETS[0])
    assert study.json(TARGETS[0])["decoder"]["max_answer_tokens"] == 2
    assert study.text("results/logs/train/dat_aug.log").count("steps on") == 1
    assert not (tmp_path / "tally").exists()


def test_a_failed_rerun_shows_its_cause_and_keeps_the_last_model(study, built):
    study.set("experiments/dat_aug", {"learning_rate": 1e30})
    output = study.run(TARGETS[0], fails=True)
    assert "the loss turned NaN" in output
    assert "Traceback" not in output
    model = "results/models/dat_aug/model.safetensors"
    assert (study.folder / model).read_bytes() == (built.folder / model).read_bytes()


def test_a_killed_run_resumes_to_the_same_weights(study, built):
    shutil.rmtree(study.folder / "results/trained/dat_aug")
    shutil.rmtree(study.folder / "results/store/models")
    study.set("checkpoint_minutes", 0)
    with study.start("results/trained/dat_aug", start_new_session=True) as process:
        while not list(study.folder.glob("results/store/models/*/work/checkpoint.safetensors")):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    study.run("--unlock")
    assert "resuming after step" in study.run("results/trained/dat_aug")
    assert Path(study.folder, WEIGHTS).read_bytes() == Path(built.folder, WEIGHTS).read_bytes()


def trainings(study, run):
    return study.text(f"results/logs/train/{run}.log").count(" steps on ")


def test_a_failure_is_repeated_and_never_files_the_old_score(study, built):
    study.set("experiments/dat_aug", {"learning_rate": 1e30})
    for _ in range(2):
        assert "the loss turned NaN" in study.run(TARGETS[0], "results/models/dat_aug", fails=True)
    assert study.json(TARGETS[0]) == built.json(TARGETS[0])


def test_prune_keeps_what_the_config_needs_when_no_output_points_to_it(study, qa):
    for folder in (study.folder / "results").iterdir():
        if folder.name != "store":
            shutil.rmtree(folder)
    (study.folder / "data/leases.json").rename(study.folder / "away")
    assert qa("prune", study.folder, "--delete", "--unfinished")[1] == "Nothing stored is unused.\n"


def test_other_parquet_bytes_retrain_nothing(study):
    for path in study.folder.glob("results/[ewa]*/**/*.parquet"):
        pq.write_table(pq.read_table(path), path, compression="gzip", row_group_size=3)
    shutil.rmtree(study.folder / "results/trained/dat_aug")
    assert "[train dat_aug] Found in the store" in study.run("results/trained/dat_aug")


def test_forcerun_trains_again_and_only_that_rule(study, built, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSLATOR_TALLY", str(tmp_path / "tally"))
    shutil.rmtree(study.folder / "results/translations")
    assert "steps on cpu" in study.run("results/trained/dat_aug", "--forcerun", "train", "relabel")
    assert not (tmp_path / "tally").exists()
    assert (study.folder / WEIGHTS).read_bytes() == (built.folder / WEIGHTS).read_bytes()


def test_a_delivered_model_is_readable_by_others_and_the_users_to_edit(built, tmp_path):
    (tmp_path / "usual").touch()
    usual = (tmp_path / "usual").stat().st_mode
    assert {path.stat().st_mode for path in built.folder.glob("results/**/*.safetensors")} == {usual}
    assert {path.stat().st_nlink for path in built.folder.glob("results/models/*/*.safetensors")} == {1}


def test_a_result_names_the_precision_that_auto_chose(built):
    chosen = {"float32": "fp32", "bfloat16": "bf16"}[built.json("results/models/dat_aug/training.json")["dtype"]]
    result = built.json(TARGETS[0])
    assert (result["settings"]["precision"], result["precision"]) == (
        "auto",
        {"training": chosen, "prediction": chosen},
    )


def test_a_full_disk_while_the_model_is_saved(study):
    study.set("experiments/dat_aug", {"max_steps": 1, "checkpoint": "last"})
    output = study.run("results/trained/dat_aug", fails=True, before_job="faults:small_disk")
    assert "Free some space" in output
    assert "Traceback" not in output


def test_a_users_own_script_rule_reruns_when_it_is_edited(study):
    rule = f'rule mine:\n    input: "{TARGETS[0]}"\n    output: "mine.txt"\n    script: "mine.py"\n'
    (study.folder / "Snakefile").write_text(f'include: "{ROOT}/Snakefile"\n{rule}')
    for text in ("one", "two"):
        (study.folder / "mine.py").write_text(f"open(snakemake.output[0], 'w').write('{text}')")
        study.run("mine.txt")
        assert study.text("mine.txt") == text


def test_code_that_changes_while_a_job_waits_is_not_filed_under_the_old_key(study, tmp_path):
    study.own_project(tmp_path / "project")
    study.set("experiments/dat_aug", {"decoder": {"max_answer_tokens": 1}})
    output = study.run(TARGETS[0], fails=True, before_job="faults:edit_the_scorer")
    assert "[score val dat_aug] Error: the code changed after this job was planned" in output


def test_a_head_of_the_users_own(study, qa, monkeypatch):
    """The class that docs/development.md shows."""
    code = (ROOT / "docs/development.md").read_text().split("```python\n")[1].split("```")[0]
    (study.folder / "my_heads.py").write_text(code.replace("nn.GELU()", "helper.activation()") + "import helper\n")
    (study.folder / "helper.py").write_text("from torch.nn import GELU as activation")
    study.set("experiments/mine", {"extends": "bert", "head": "my_heads:TwoLayerHead"})
    study.run(target := "results/val/mine.json")
    assert study.json(target)["settings"]["head"] == "my_heads:TwoLayerHead"

    (study.folder / "helper.py").write_text("from torch.nn import ReLU as activation")
    assert study.pending(target, *TARGETS) == onward("mine")
    (study.folder / "helper.py").write_text("from torch.nn import GELU as activation")

    monkeypatch.syspath_prepend(study.folder)
    asked = [
        "predict",
        "--model",
        study.folder / "results/models/mine",
        study.folder / "results/examples/nature/val.parquet",
    ]
    status, _, error = qa(*asked)
    assert (status, "--head my_heads:TwoLayerHead" in error, "my_heads" in sys.modules) == (1, True, False)
    assert json.loads(qa(*asked, "--head", "my_heads:TwoLayerHead")[1]) == study.json(
        "results/predictions/val/mine.json"
    )
