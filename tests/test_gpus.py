"""Which jobs get a GPU, and which one, with GPUs that exist only in name."""

import os
import re
import subprocess
import sys

import pytest
from studies import Study

from qa.paths import ROOT

HOLD = """
import os, sys
from qa.pipeline.gpus import own_gpus
with own_gpus(int(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def start(tmp_path):
    """Starts a job that prints its GPUs, and holds them until its input is closed."""
    jobs = []

    def start(count=1, **variables):
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": "4,5", "XDG_CACHE_HOME": str(tmp_path)} | variables
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        jobs.append(
            subprocess.Popen(
                ["timeout", "20", sys.executable, "-c", HOLD, str(count)], env=environment, text=True, **pipes
            )
        )
        return jobs[-1]

    yield start
    for job in jobs:
        job.terminate()


def held(job):
    return job.stdout.readline().strip()


@pytest.mark.parametrize("variables", [{}, {"SLURM_JOB_ID": "7"}])
def test_each_job_gets_a_gpu_of_its_own_or_waits(start, variables):
    first, second = start(**variables), start(**variables)
    gpus = [held(first), held(second)]
    assert sorted(gpus) == ["4", "5"]
    third = start(**variables)
    second.stdin.close()
    assert held(third) == gpus[1]


def test_two_allocations_may_both_call_theirs_gpu_0(start):
    assert [held(start(CUDA_VISIBLE_DEVICES="0", SLURM_JOB_ID=number)) for number in "12"] == ["0", "0"]


def test_workers_take_their_gpus_all_at_once(start):
    one = start()
    assert held(one) == "4"
    both = start(2)
    other = start()
    assert held(other) == "5"
    one.stdin.close()
    other.stdin.close()
    assert held(both) == "4,5"
    assert "3 workers need as many GPUs, and this job can see 2" in start(3).communicate()[1]


@pytest.mark.parametrize(
    ("slurm", "setting", "visible", "expected"),
    [(True, "auto", "", 1), (True, 0, "0", 0), (False, "auto", "", 0), (False, "auto", "0", 1)],
)
def test_when_jobs_ask_for_a_gpu(encoders, tmp_path, monkeypatch, slurm, setting, visible, expected):
    study = Study.create(tmp_path, encoders())
    study.set("gpus_per_job", setting)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    output = study.run("results/test/dat_aug.json", "-n", *["--profile", ROOT / "workflow/profiles/slurm"] * slurm)
    asked = set(re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    resources: .*\bgpu=(\d)", output, re.M))
    assert {rule for rule, count in asked if count == "1"} == ({"translate", "train", "predict"} if expected else set())
    assert ("train", str(expected)) in asked
