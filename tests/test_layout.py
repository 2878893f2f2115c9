"""The package's shape, as docs/development.md describes it."""

import ast
import subprocess
import sys

from studies import Study

from qa.paths import PACKAGE

ORDER = [
    "config",
    "data",
    "text",
    "augment",
    "models",
    "inference",
    "search",
    "evaluate",
    "export",
    "train",
    "pipeline",
    "cli",
]
BASE = {"errors", "files", "hardware", "hub", "paths", "progress"}
STAGE = """
from qa.files import read_json, write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.read import Read


class Count(Stage):
    set: str
    outputs = ("results/counts/{set}.json",)

    def needs(self, plan):
        return Needs({"examples": Read(self.set, "train")})

    def make(self, job):
        write_json(read_json(job.inputs["examples"].replace("parquet", "json"))["questions"], self.path)
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way_and_never_to_snakemake():
    assert {path.stem for path in PACKAGE.glob("[!_]*.py")} == BASE
    levels = dict.fromkeys([*BASE, "__version__"], -1) | {name: level for level, name in enumerate(ORDER)}
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*")):
        own = levels[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for top, *rest in (name.split(".") for name in imports(path)):
            assert top != "snakemake", path
            assert top != "qa" or levels[rest[0]] <= own, f"{path} imports qa.{'.'.join(rest)}"


def test_planning_and_the_help_import_no_torch(encoders, tmp_path):
    study = Study.create(tmp_path, encoders())
    for arguments in (
        ["qa", "--help"],
        ["snakemake", *study.arguments(["-n", "--config", "augment={translator: google}"])],
    ):
        loaded = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", *arguments], capture_output=True, text=True, check=True
        )
        assert not {"torch", "transformers"} & {line.rpartition("|")[2].strip() for line in loaded.stderr.splitlines()}


def test_a_new_stage_is_one_file(encoders, tmp_path):
    study = Study.create(tmp_path / "study", encoders())
    study.own_project(tmp_path / "project")
    (study.project / "src/qa/pipeline/stages/count.py").write_text(STAGE)
    study.run(target := "results/counts/leases.json")
    assert study.json(target) == 12
    study.edit("src/qa/pipeline/stages/count.py", '"questions"', '"passages"')
    assert study.pending(target) == {"count leases"}
