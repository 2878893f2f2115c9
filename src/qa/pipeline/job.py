"""One job, in its own process: what it is given, and the logging, checks and stamps around its work."""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa.errors import UserError
from qa.files import read_json, write_json
from qa.pipeline.stage import Stage
from qa.pipeline.stages import stage_named
from qa.pipeline.stamps import FORMAT, read_stamp, stamp_path
lazy from qa.config import registry
lazy from qa.hardware import collect_less, keep_freed_memory, limit_threads
lazy from qa.pipeline.code import code_of
lazy from qa.pipeline.gpus import own_gpus
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.store import Entry

CHANGED = "changed after this job was planned. Run the same command again."
log = logging.getLogger("qa")


@dataclass
class Job:
    """Planned in Snakemake's process, and handed over as JSON."""

    rule: str
    wildcards: dict[str, str]
    key: str
    recipe: dict[str, Any]
    options: dict[str, Any]
    inputs: dict[str, Any]  # `Needs.paths`
    upstream: dict[str, str]  # The key that each input's stamp must have.
    code: dict[str, Any]
    forced_by: str
    threads: int = 1
    gpus: int = 0
    entry: str | None = None

    @classmethod
    def of(cls, stage: Stage, plan: Plan, forced_by: str) -> Job:
        needs = plan.needs(stage)
        upstream = {stamp_path(own): plan.key(own) for own in needs.upstream}
        code = {"modules": needs.modules, "skip": needs.skip, "files": plan.code(stage).files}
        recipe = plan.recipe(stage)
        return cls(
            stage.name, vars(stage), plan.key(stage), recipe, needs.options, needs.paths, upstream, code, forced_by
        )

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.recipe["settings"])

    def stored(self, kind: str, contents: Any, build: Callable[[Path, Path], object]) -> Path:
        """The folder that `build(target, work)` fills, unless this recipe has been run on these contents before."""
        entry = Entry.of(kind, self.recipe, contents)
        self.entry = entry.name
        return entry.ensure(lambda target: build(target, entry.work), self.forced_by)

    def run(self, stage: Stage) -> None:
        path = stamp_path(stage)
        write_json(read_stamp(path) | {"key": None}, path)
        self._check_nothing_moved(stage)
        if stage.runs_model:
            keep_freed_memory()
        with own_gpus(self.gpus):
            stage.make(self)
        write_json({"format": FORMAT, "key": self.key, "stored": self.entry, "recipe": self.recipe}, path)

    def _check_nothing_moved(self, stage: Stage) -> None:
        """A job may wait for hours, and its key must name what it then really runs."""
        if any(read_stamp(path).get("key") != key for path, key in self.upstream.items()):
            raise UserError(f"the config, the data or the code {CHANGED}")
        if any(Path(path).stat().st_mtime_ns != time for path, time in self.code["files"].items()):
            now = code_of(
                (stage.__module__, type(stage).__name__), tuple(self.code["modules"]), tuple(self.code["skip"])
            )
            if now.digests != self.recipe["code"]:
                raise UserError(f"the code {CHANGED}")


def main(path: str, threads: str, gpus: str) -> None:
    """Messages go to the job's log and to the terminal."""
    job = Job(**read_json(path) | {"threads": int(threads), "gpus": int(gpus)})
    limit_threads(job.threads)
    collect_less()
    registry.allow_modules_in(Path.cwd())
    stage = stage_named(job.rule)(**job.wildcards)
    to_file = logging.FileHandler(stage.fill(stage.place("logs", ".log")), encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setFormatter(logging.Formatter(f"[{str(stage).replace('%', '%%')}] %(message)s"))
    # A full disk must not turn the message about it into the logging module's traceback.
    logging.raiseExceptions = False
    log.handlers, log.propagate = [to_file, to_terminal], False
    log.setLevel(logging.INFO)
    try:
        job.run(stage)
    except (UserError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        log.exception("Error:")
        sys.exit(1)
