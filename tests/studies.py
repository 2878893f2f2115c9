"""Run the real workflow on a tiny study."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import forked
import pyarrow.parquet as pq

from qa.paths import ROOT, SAMPLE

TESTS = Path(__file__).parent


class Study:
    def __init__(self, folder, project=ROOT):
        self.folder, self.project = Path(folder), project

    @classmethod
    def create(cls, folder, encoder):
        """The sample's data, with a tiny encoder and a test translator."""
        from ruamel.yaml import YAML

        shutil.copytree(SAMPLE / "data", folder / "data")
        shutil.copytree(encoder, folder / "encoder")
        config = YAML(typ="safe").load(SAMPLE / "config.yaml")
        config["augment"] = {"translator": "translators:Shuffler", "pivots": ["de"], "repeats": 2}
        for name in ("baseline", "bert"):
            config["experiments"][name] |= {"encoder": "encoder", "epochs": 1, "learning_rate": 1e-3}
        config["experiments"]["bidaf"]["epochs"] = 1
        study = cls(folder)
        study.write(config)
        return study

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Study(folder, self.project)

    @property
    def config(self):
        return self.json("config.yaml")

    def write(self, config):
        (self.folder / "config.yaml").write_text(json.dumps(config))

    def set(self, path, value):
        config = node = self.config
        *parents, last = path.split("/")
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
        self.write(config)

    def json(self, path):
        return json.loads((self.folder / path).read_text())

    def column(self, path, name):
        return pq.read_table(self.folder / path)[name].to_pylist()

    def text(self, path):
        return (self.folder / path).read_text()

    def own_project(self, folder):
        """Gives the study a copy of the project to edit."""
        for name in ("src", "workflow", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
        self.project = folder

    def edit(self, name, old, new):
        assert self.project != ROOT
        text = (self.project / name).read_text()
        assert old in text
        (self.project / name).write_text(text.replace(old, new, 1))

    @property
    def paths(self):
        return [str(self.project / "src"), str(TESTS)]

    def arguments(self, arguments):
        cores = [] if {"--cores", "--profile"} & set(arguments) else ["--cores", "2", "--max-threads", "1"]
        snakefile = own if (own := self.folder / "Snakefile").exists() else self.project / "Snakefile"
        return ["-s", snakefile, "-d", self.folder, *arguments, *cores]

    def start(self, *arguments, **options):
        """As a user would, with a new interpreter for every job."""
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(self.paths)}
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": environment}
        return subprocess.Popen([sys.executable, "-m", "snakemake", *self.arguments(arguments)], **defaults | options)

    def attempt(self, *arguments, before_job=None):
        """Returns whether it succeeded, and what it printed."""
        if "--profile" in arguments and "-n" not in arguments:
            process = self.start(*arguments)
            output = process.communicate()[0]
            return not process.returncode, output
        return forked.snakemake(self.arguments(arguments), self.paths, before_job)

    def run(self, *arguments, fails=False, **options):
        succeeded, output = self.attempt(*arguments, **options)
        assert succeeded != fails, output
        return output

    def pending(self, *arguments):
        """The jobs that would run, each as its rule and wildcards."""
        jobs = set()
        for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", self.run(*arguments, "-n"), re.M):
            assert "reason: " in body
            wildcards = re.search(r"wildcards: (.*)", body)
            values = [pair.split("=") for pair in wildcards[1].split(", ")] if wildcards else []
            jobs.add(" ".join([rule, *(value for name, value in values if name != "tokenizer")]))
        return jobs
