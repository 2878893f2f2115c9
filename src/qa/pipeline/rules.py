"""What the Snakefile's rules call: each stage's inputs, resources and command, from the plan."""

import json
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from qa.config import registry
from qa.config.load import load_study
from qa.errors import UserError
from qa.files import digest
from qa.paths import JOB_SCRIPT, PACKAGE, ROOT
from qa.pipeline.gpus import visible_gpus
from qa.pipeline.job import Job
from qa.pipeline.plan import Plan
from qa.pipeline.stage import Machine, Stage
from qa.pipeline.stages.score import scores_of
from qa.pipeline.stamps import Staleness

WILDCARDS = dict.fromkeys(("set", "part", "run", "encoder", "tokenizer", "vocabulary"), "[^/]+")
WILDCARDS |= {"split": "train|val|test", "trip": "(val/)?[^/]+", "experiment": "[^/@]+"}


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


class Rules:
    """`workflow` is Snakemake's. Its executor and its targets are known only once the DAG is being built."""

    VARIABLES = ("QA_GPUS_PER_JOB", "QA_FORCED")

    @plain_errors()
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self.workflow = workflow
        self.plan = Plan(load_study(Path("config.yaml"), {key: config[key] for key in config if key != "executor"}))
        self.study, self.staleness = self.plan.study, Staleness(self.plan)
        self.profile_executor = config.get("executor")
        self.seen: set[Stage] = set()
        self.jobs = tempfile.TemporaryDirectory(prefix="robust-qa-")
        registry.allow_modules_in(Path.cwd())
        # The first two are for envs/qa.post-deploy.sh.
        os.environ.update(QA_ROOT=str(ROOT), QA_PACKAGE=str(PACKAGE))
        if workflow.is_main_process:
            os.environ.update(dict.fromkeys(self.VARIABLES, ""))

    def inputs(self, kind: type[Stage]) -> Callable[..., list[str]]:
        @plain_errors()
        def inputs(wildcards: Any) -> list[str]:
            stage = kind(**dict(wildcards.items()))
            self.plan.key(stage)
            if self.workflow.is_main_process and stage not in self.seen:
                self.seen.add(stage)
                self._rerun_if_stale(stage)
                _ = self.machine, self.forced  # Decided before any job is submitted.
                self._drop_default_rate_limit()
            return [path for own in self.plan.needs(stage).upstream for path in own.paths]

        return inputs

    def outputs(self, kind: type[Stage], directory: Callable[[str], Any]) -> list[Any]:
        return [directory(own.rstrip("/")) if own.endswith("/") else own for own in kind.outputs]

    def results(self, experiments: Iterable[str]) -> Callable[..., list[str]]:
        return plain_errors()(lambda wildcards: [score.path for score in scores_of(self.plan, experiments)])

    def resources(self, kind: type[Stage]) -> dict[str, Any]:
        """A cluster profile caps how many jobs of a rule run at once through `<rule>_jobs`."""
        asked: dict[str, Any] = {name: self.resource(kind, name) for name in ("mem_mb", "runtime", "gpu")}
        asked |= {"own_gpus": (gpus := asked["gpu"])} | ({f"{kind.name}_jobs": 1} if kind.runs_model else {})
        if (nodes := kind.nodes(self.study)) > 1:
            # `mpi` leaves srun to the job. `gres` counts by the node, where `gpu` could be spread unevenly.
            asked |= {"nodes": nodes, "mpi": "srun", "tasks": self.study.workers, "tasks_per_gpu": 0, "gpu": 0}
            asked["gres"] = lambda wildcards: f"gpu:{count}" if (count := gpus(wildcards, 1)) else ""
        return asked

    def resource(self, kind: type[Stage], name: str) -> Callable[..., int]:
        def resource(wildcards: Any, attempt: int) -> int:
            amount: int = getattr(kind(**dict(wildcards.items())).resources(self.study, self.machine), name)
            return amount << (attempt - 1) if name in ("mem_mb", "runtime") else amount

        return resource

    def command(self, kind: type[Stage]) -> Callable[..., list[str]]:
        # Snakemake does not compare a param that takes `output` with its last value. Stamps do that job.
        def command(wildcards: Any, output: Any) -> list[str]:
            stage = kind(**dict(wildcards.items()))
            token, *forced = self.forced
            is_forced = not set(forced).isdisjoint(map(digest, [True, stage.name, *stage.paths]))
            job = Job.of(stage, self.plan, token if is_forced else "")
            if not (path := Path(self.jobs.name, f"{job.key}.json")).exists():
                path.write_text(json.dumps(vars(job)))
            conda = any(method.name == "CONDA" for method in self.workflow.deployment_settings.deployment_method)
            return ["python" if conda else sys.executable, str(JOB_SCRIPT), str(path)]

        return command

    @cached_property
    def machine(self) -> Machine:
        """A compute node would decide otherwise, and ask for a GPU that was not reserved."""
        if self.workflow.is_main_process:
            # A dry run replaces the executor, so the Slurm profile also names it in the config.
            slurm = "slurm" in (self.profile_executor, getattr(self.workflow.executor_plugin, "name", None))
            gpus = self.study.gpus_per_job
            os.environ["QA_GPUS_PER_JOB"] = str(int(slurm or bool(visible_gpus())) if gpus == "auto" else gpus)
        return Machine(self.workflow.resource_settings.cores or 1, int(os.environ["QA_GPUS_PER_JOB"]))

    @cached_property
    def forced(self) -> list[str]:
        """A name for this command, then digests of the rules and files that it forces; True stands for all."""
        if self.workflow.is_main_process:
            asked = self.workflow.dag_settings
            names = [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]
            forced = [os.path.relpath(name) for name in names] + [True] * asked.forceall
            os.environ["QA_FORCED"] = ",".join([secrets.token_hex(8), *map(digest, forced)])
        return os.environ["QA_FORCED"].split(",")

    def _drop_default_rate_limit(self) -> None:
        """Under any limit, each job that ends leaves Snakemake a timer for good, and a large study's take a core."""
        settings = self.workflow.scheduling_settings
        if (limit := settings and settings.max_jobs_per_timespan) and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None

    def _rerun_if_stale(self, stage: Stage) -> None:
        if self.staleness.starts_rerun(stage):
            self.workflow.dag.forcefiles.update(stage.paths)
        quiet = any(own.name == "ALL" for own in self.workflow.output_settings.quiet or ())
        if not quiet and self.staleness.is_stale(stage) and (reason := self.staleness.reason(stage)):
            print(f"Stale: {stage}: {reason}.", file=sys.stderr)
