"""The promise of docs/workflow.md, row by row, on the real workflow."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from studies import Study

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
    (study.folder / "data/news.json").touch()
    study.set("checkpoint_minutes", 3)
    study.write({k: dict(reversed(v.items())) if isinstance(v, dict) else v for k, v in reversed(study.config.items())})
    assert "Nothing to be done" in study.run(*TARGETS, "--cores", "1")


@pytest.mark.parametrize("change", [{"adversary": {"weight": 0.5}}, {"learning_rate": 1e-4}, {"seed": 1}])
def test_a_training_setting(study, change):
    study.set("experiments/dat_aug", change)
    assert study.pending(*TARGETS) == onward("dat_aug")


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
    assert "Found in the store" in study.text("results/logs/train/dat_aug.log")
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
