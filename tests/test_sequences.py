"""Seeded sequences of edits, failures, deletions, prunes and runs, on the real workflow.

After each run that succeeds, what was asked for equals a fresh build, and no work was done twice.
SEQUENCES=200 runs more of them.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from studies import Study
from tiny import sample

from qa.files import digest_path

SEQUENCES, ACTIONS = int(os.environ.get("SEQUENCES", 6)), 7
RULES = [
    "fetch_encoder",
    "read",
    "translate",
    "relabel",
    "tokenize",
    "train",
    "predict",
    "tune",
    "deliver",
    "decode",
    "score",
]
FOLDERS = ["encoders", "examples", "translations", "augmented", "windows", "trained", "logits", "decoders", "models"]
FOLDERS += ["answers", "predictions", "val", "keys", "keys/train", "../.snakemake"]

# Each knob has two positions. What it really changes is worked out here by hand, not read from the plan.
SETTINGS = {
    "rate": ("experiments/baseline/learning_rate", 1e-2, 3e-3),
    "child's rate": ("experiments/child/learning_rate", 1e-2, 3e-3),
    "translation seed": ("augment/seed", 1, 2),
    "longest answer": ("experiments/baseline/decoder/max_answer_tokens", 30, 2),
    "pause": ("augment/google/pause", 1, 2),
    "minutes": ("checkpoint_minutes", 10, 5),
}
CODE = {
    "head": ("src/qa/models/heads/linear.py", "hidden.float()", "2 * hidden.float()"),
    "scorer": ("src/qa/evaluate/metrics.py", "2 * shared /", "1 * shared /"),
    "message": ("src/qa/train/loop.py", "the loss turned NaN", "the loss became NaN"),
}
DATA = ["train file", "val file"]
BROKEN = ["NaN", "bad row"]
WORK = {
    "train baseline": {"rate", "head", "train file"},
    "train child": {"rate", "head", "train file", "child's rate", "translation seed"},
    "translate own de": {"train file", "translation seed"},
}
HARMLESS = {"pause", "minutes", "message"}


class Lab:
    """A study, the knobs that are turned in it, and the work that its store must hold."""

    def __init__(self, folder, project):
        self.study, self.on, self.stored = Study(folder, project), set(), set()

    def write(self):
        study, on = self.study, self.on
        study.write(
            {
                "data": {"out_of_domain": [{"name": "own", "train": "train.json", "val": "val.json"}]},
                "augment": {"translator": "translators:Shuffler", "pivots": ["de"], "repeats": 1},
                "defaults": {"encoder": "encoder", "train_on": ["own"], "epochs": 2, "checkpoint": "last"},
                "experiments": {
                    "child": {"extends": "baseline", "start_from": "baseline", "paraphrase": ["own"]}
                    | {"decoder": {"temperature": "fit"}}
                },
            }
        )
        for knob, (path, *values) in SETTINGS.items():
            study.set(path, values[knob in on])
        if "NaN" in on:
            study.set(SETTINGS["rate"][0], 1e30)
        for knob, first in zip(DATA, (0, 8), strict=True):
            examples = sample("tickets")[first : first + 4 + 2 * (knob in on)]
            rows = [{"question": e.question, "context": e.context, "answer": e.references[0]} for e in examples]
            rows += [{"question": "Who?", "context": "Nobody.", "answer": "Ann"}] * ("bad row" in on)
            (path := study.folder / f"{knob.split()[0]}.json").write_text(json.dumps(rows))
            os.utime(path, (0, 0))
        for knob, (name, *texts) in CODE.items():
            if (texts[1] in (study.project / name).read_text()) != (knob in on):
                study.edit(name, *(texts if knob in on else reversed(texts)))

    def work(self, job):
        return job, frozenset(WORK[job] & self.on)

    def run(self, experiment, fault=None):
        options = ["--nolock", "--rerun-incomplete", "--cores", "1"]
        targets = [f"results/val/{experiment}.json", f"results/models/{experiment}"]
        os.environ["FAULT"] = fault or "none none"
        succeeded, output = self.study.attempt(*targets, *options, before_job="faults:as_told")
        assert "Traceback" not in output
        if self.on & set(BROKEN):
            assert not succeeded, output
            return False
        assert succeeded or fault, output
        for job in re.findall(r"^\[(.*)\] (?:\d+ steps on|Through de)", output, re.M):
            assert self.work(job) not in self.stored, f"{job} was done twice:\n{output}"
            self.stored.add(self.work(job))
        return succeeded

    def outputs(self, experiment):
        model = self.study.folder / "results/models" / experiment
        return self.study.json(f"results/val/{experiment}.json"), digest_path(model)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    (study := Study(".")).own_project(tmp_path_factory.mktemp("project"))
    return study.project


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, project, encoders):
    """Maps the knobs that are on to a study built from nothing."""
    labs = {}

    def get(on, experiment):
        if (state := (frozenset(on - HARMLESS), experiment)) not in labs:
            labs[state] = lab = Lab(tmp_path_factory.mktemp("fresh"), project)
            shutil.copytree(encoders(), lab.study.folder / "encoder")
            lab.on = set(state[0])
            lab.write()
            lab.run(experiment)
            assert len(lab.stored) == (3 if experiment == "child" else 1)
        return labs[state]

    return get


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_a_sequence(seed, fresh, project, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT", "")
    dice, start = random.Random(seed), fresh(set(), "child")
    lab = Lab(start.study.copy(tmp_path / "study").folder, project)
    lab.stored = set(start.stored)
    # Few knobs a sequence, so that they are often turned back.
    knobs = [*dice.sample([*SETTINGS, *CODE, *DATA], 2), *dice.sample(BROKEN, dice.random() < 0.3)]

    def run(fault=None):
        lab.write()
        if lab.run(experiment := dice.choice(["baseline", "child"]), fault):
            assert lab.outputs(experiment) == fresh(lab.on, experiment).outputs(experiment)

    for action in ["edit", *dice.choices(["edit", "fail", "delete", "prune", "run"], [3, 3, 2, 1, 1], k=ACTIONS - 2)]:
        print(action, lab.on)
        if action == "edit":
            lab.on ^= {dice.choice(knobs)}
        elif action == "delete":
            shutil.rmtree(Path(lab.study.folder, "results", dice.choice(FOLDERS)), ignore_errors=True)
        elif action == "prune":
            lab.write()
            prune = [sys.executable, "-m", "qa", "prune", lab.study.folder, "--delete", "--unfinished"]
            subprocess.run(prune, env=os.environ | {"PYTHONPATH": os.pathsep.join(lab.study.paths)}, check=True)
            lab.stored &= set() if lab.on & set(BROKEN) else set(map(lab.work, WORK))
        else:
            run(f"{dice.choice(RULES)} {dice.choice(['refuse', 'tear', 'crash'])}" if action == "fail" else None)
    lab.on -= set(BROKEN)
    run()
