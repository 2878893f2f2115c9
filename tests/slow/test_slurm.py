"""A tiny study through a real Slurm: `make test-slurm`."""

import re
import shutil
import subprocess
import time

import pytest
import torch
from runs import saved_weights
from studies import Study

from qa.files import read_json
from qa.paths import ROOT

pytestmark = pytest.mark.slow
MODEL, RESULT = "results/trained/baseline", "results/test/baseline.json"
COMMON = ["--cores", "2", "--max-threads", "1", "--seconds-between-status-checks", "1", "--latency-wait", "5"]
SLURM = ["--profile", ROOT / "workflow/profiles/slurm", "--slurm-status-command", "squeue", "--slurm-no-account"]
SLURM += ["--slurm-init-seconds-before-status-checks", "1", *COMMON]


@pytest.fixture(scope="module")
def built(tmp_path_factory, encoders):
    """On this machine, without dropout, so that any number of workers gives these weights."""
    study = Study.create(tmp_path_factory.mktemp("built"), encoders())
    config = study.folder / "encoder/config.json"
    config.write_text(re.sub(r'(dropout": )[\d.]+', r"\g<1>0.0", config.read_text()))
    study.set("gpus_per_job", 0)
    study.set("experiments/baseline", {"encoder": "encoder", "epochs": 30, "epsilon": 1e-3, "precision": "fp32"})
    study.run(RESULT)
    return study


@pytest.fixture
def study(built, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    study = built.copy(tmp_path / "study")
    for folder in ("store/models", "trained", "models", "test", "logs"):
        shutil.rmtree(study.folder / "results" / folder)
    return study


def assert_same_weights(study, built, tolerance=0.0):
    torch.testing.assert_close(*(saved_weights(own.folder / MODEL) for own in (study, built)), atol=tolerance, rtol=0)


def last_job():
    return subprocess.check_output(["scontrol", "show", "job", "--oneliner"], text=True).splitlines()[-1]


def test_a_cancelled_job_is_retried_and_resumes(study, built):
    log = study.folder / "results/logs/train/baseline.log"
    with (study.folder / "output").open("w") as output, study.start(RESULT, *SLURM, stdout=output) as process:
        while not (log.exists() and "a step" in log.read_text()):
            assert process.poll() is None, study.text("output")
            time.sleep(0.05)
        subprocess.run(["scancel", "--user", "root"], check=True)
    assert process.returncode == 0, study.text("output")
    assert "resuming after step" in log.read_text()
    assert study.json(RESULT) == built.json(RESULT)
    assert_same_weights(study, built)
    assert "gpu" not in last_job().partition("Command=")[0]


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_gpu_is_reserved_by_default_and_one_that_does_not_work_stops_the_job(study, nodes):
    for key, value in {"gpus_per_job": "auto", "workers": nodes, "nodes": nodes}.items():
        study.set(key, value)
    output = study.run(MODEL, *SLURM, "--retries", "0", fails=True)
    assert re.search(r"TresPer(Job|Node)=gres.gpu.1", last_job()), output
    assert "this job was given a GPU, and torch cannot use it" in study.text("results/logs/train/baseline.log")


@pytest.mark.parametrize("nodes", [1, 2])
def test_two_workers_give_the_weights_of_one(study, built, nodes):
    study.set("workers", 2)
    study.set("nodes", nodes)
    study.run(MODEL, *SLURM, "--retries", "0")
    assert f"NumNodes={nodes} " in last_job()
    assert ("across 2 nodes" in study.text("results/logs/train/baseline.log")) == (nodes == 2)
    assert read_json(study.folder / MODEL / "training.json")["workers"] == 2
    assert_same_weights(study, built, 1e-5)


def test_the_generic_profile_with_a_submit_script(study, built, tmp_path):
    script = tmp_path / "submit"
    script.write_text('#!/bin/sh\nexec sbatch --parsable --cpus-per-task "$1" --time "$2" "$3"\n')
    script.chmod(0o755)
    submit = ["--cluster-generic-submit-cmd", f"{script} {{threads}} {{resources.runtime}}"]
    output = study.run(MODEL, "--profile", ROOT / "workflow/profiles/cluster", *submit, *COMMON)
    assert output.count("with external jobid") == 1
    assert_same_weights(study, built)
