"""The sample through a real Slurm: `make test-slurm`."""

import shutil
import subprocess
import time

import pytest
from studies import Study

from qa.paths import ROOT

pytestmark = pytest.mark.slow
NAMES = ("dat_aug", "moe")
COMMON = ["--cores", "2", "--max-threads", "1", "--seconds-between-status-checks", "2"]


def fresh(local, folder):
    shutil.copytree(local.folder / "data", folder / "data")
    (study := Study(folder)).write(local.config)
    return study


def assert_same(study, local, name):
    assert study.json(f"results/test/{name}.json") == local.json(f"results/test/{name}.json")
    model = f"results/models/{name}"
    for file in (local.folder / model).rglob("*.safetensors"):
        assert (study.folder / file.relative_to(local.folder)).read_bytes() == file.read_bytes()


def test_slurm_with_one_job_cancelled(local, tmp_path):
    study, log = fresh(local, tmp_path), tmp_path / "results/logs/train/dat_aug.log"
    slurm = ["--slurm-status-command", "squeue", "--slurm-no-account", "--slurm-init-seconds-before-status-checks", "2"]
    targets = [f"results/test/{name}.json" for name in NAMES]
    with (
        (tmp_path / "output").open("w") as output,
        study.start(*targets, "--profile", ROOT / "workflow/profiles/slurm", *slurm, *COMMON, stdout=output) as process,
    ):
        while not (log.exists() and "steps on" in log.read_text()):
            assert process.poll() is None, study.text("output")
            time.sleep(0.2)
        time.sleep(5)
        queue = subprocess.check_output(["squeue", "--noheader", "--format", "%i %k"], text=True).splitlines()
        subprocess.run(["scancel", next(line.split()[0] for line in queue if "dat_aug" in line)], check=True)
    assert process.returncode == 0, study.text("output")
    assert "resuming after step" in log.read_text()
    for name in NAMES:
        assert_same(study, local, name)


def test_the_generic_profile_with_a_submit_script(local, tmp_path):
    study, script = local.copy(tmp_path / "study"), tmp_path / "submit"
    script.write_text('#!/bin/sh\nexec sbatch --parsable --cpus-per-task "$1" --time "$2" "$3"\n')
    script.chmod(0o755)
    for folder in ("store/models", "trained/dat_aug", "models/dat_aug", "test"):
        shutil.rmtree(study.folder / "results" / folder)
    submit = ["--cluster-generic-submit-cmd", f"{script} {{threads}} {{resources.runtime}}"]
    output = study.run("results/test/dat_aug.json", "--profile", ROOT / "workflow/profiles/cluster", *submit, *COMMON)
    assert output.count("with external jobid") == 2
    assert_same(study, local, "dat_aug")
