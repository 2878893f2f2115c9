"""Several processes, on gloo, against one."""

import logging
import os

import pytest
from runs import Runs, assert_alike, switch_off_dropout

from qa.errors import UserError
from qa.files import read_json

TWO = {"workers": 2, "heads": ["in_worker:stepped"]}


@pytest.fixture
def runs(tmp_path, encoders, monkeypatch):
    switch_off_dropout(monkeypatch)
    return Runs(tmp_path, encoders())


def test_two_workers_cross_validate_a_mixture_as_one_does(runs):
    experts = [runs.train(f"expert_{n}", runs.assignment(max_steps=n)) for n in (1, 2)]
    windows = read_json(experts[0] / "training.json")["data"]["windows"]
    # The second batch is one window, which leaves a worker with none.
    changes = {"batch_size": windows - 1, "epochs": 2, "cross_validation": {"folds": 2, "checks": 1}}
    run = runs.assignment(
        "experts", experts, train_experts="all", learning_rate=0.02, clip=0.5, tokens_per_pass=900, **changes
    )
    alone, together = runs.train("alone", run), runs.train("together", run, **TWO)
    assert_alike(alone, together, 1e-5)
    mixed = runs.assignment("experts", experts, train_experts="all", batch_size=windows - 1, epochs=2)
    assert_alike(runs.train("one", mixed), two := runs.train("two", mixed, **TWO), 1e-5)
    record = read_json(two / "training.json")
    assert [record[key] for key in ("steps", "workers", "device", "dtype")] == [4, 2, "cpu", "float32"]


def test_a_killed_worker_and_a_stopped_job_resume_to_the_weights_of_one(runs, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "qa")
    run = runs.assignment(adversary={"weight": 0.1}, batch_size=7, max_steps=12)
    with monkeypatch.context() as patch, pytest.raises(UserError, match="a worker was killed by SIGKILL"):
        patch.setenv("KILL_AT", "5")
        runs.train("broken", run, checkpoint_minutes=0, **TWO)
    assert not any((runs.folder / "broken").iterdir())

    monkeypatch.setenv("STOP_AT", "9")
    monkeypatch.setenv("LAUNCHER", str(os.getpid()))
    with pytest.raises(UserError, match="Stopped"):
        runs.train("broken", run, **TWO)
    assert "resuming after step" in caplog.text
    resumed = runs.train("broken", run)
    assert "resuming after step 9" in caplog.text
    assert_alike(resumed, runs.train("alone", run), 1e-5)
