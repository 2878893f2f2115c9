"""What goes wrong inside a job's process. `Study.run(before_job="faults:NAME")` calls one of these first."""

import inspect
import json
import os
import resource
import signal
import sys
from pathlib import Path

from qa.paths import PACKAGE
from qa.pipeline import code
from qa.pipeline.code import INERT
from qa.pipeline.stages import stage_named


def small_disk():
    """No file can grow past 100 kB, which only the weights need to."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


def edit_the_scorer():
    path = PACKAGE / "evaluate/result.py"
    path.write_text(path.read_text().replace("fmean(results)", "max(results)"))
    # A real job is a new process. This one is a fork of the planner.
    code.code_of.cache_clear()
    code._definitions.cache_clear()


def as_told():
    """FAULT is a rule and one of: refuse, tear (half-written outputs, then SIGKILL), or crash (Snakemake dies too)."""
    rule, how = os.environ["FAULT"].split()
    if json.loads(Path(sys.argv[1]).read_text())["rule"] != rule:
        return
    make = stage_named(rule).make

    def fail(stage, job):
        if how == "refuse":
            raise OSError(28, "No space left on device")
        make(stage, job)
        for path in map(Path, stage.paths):
            for file in [path] if path.is_file() else path.glob("*.*"):
                half = file.read_bytes()[: file.stat().st_size // 2]
                file.unlink()
                file.write_bytes(half)
        os.kill(0 if how == "crash" else os.getpid(), signal.SIGKILL)

    stage_named(rule).make = fail


def run_only_code_that_is_in_the_key():
    """Fails a job that calls one of the package's functions which its key does not cover."""
    kind = stage_named(json.loads(Path(sys.argv[1]).read_text())["rule"])
    make, called, watch = kind.make, set(), sys.monitoring

    def note(own, _):
        # A template compiles to code too. Its digest is one of the report's settings.
        is_own = own.co_filename.startswith(str(PACKAGE)) and own.co_filename.endswith(".py")
        if is_own and own.co_flags & inspect.CO_OPTIMIZED:
            module = ".".join(Path(own.co_filename).relative_to(PACKAGE.parent).with_suffix("").parts)
            called.add((module.removesuffix(".__init__"), own.co_qualname))
        return watch.DISABLE

    def watched(stage, job):
        watch.use_tool_id(4, "keys")
        watch.register_callback(4, watch.events.PY_START, note)
        watch.set_events(4, watch.events.PY_START)
        make(stage, job)
        watch.set_events(4, 0)
        excused = (*INERT, *job.code["skip"], "qa.pipeline.store", "qa.files")
        missed = {
            f"{m}.{name}" for m, name in called if m not in job.recipe["code"] and "<" not in name and "__" not in name
        }
        assert not (missed := {name for name in missed if not name.startswith(excused)}), missed

    kind.make = watched
