"""Run the real Snakemake and its real jobs as forks of one warm process, so that none imports torch again.

Only libraries are loaded ahead. The project's own code is imported afresh, so a test may edit it.
"""

import multiprocessing
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
import traceback
import types
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

LIBRARIES = [
    "snakemake.cli",
    "snakemake.api",
    "snakemake.executors.local",
    "pyarrow.compute",
    "pyarrow.parquet",
    "pydantic.main",
    "regex",
    "ruamel.yaml",
    "torch._dynamo",
    "torch.utils.tensorboard",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.distilbert.modeling_distilbert",
]
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(LIBRARIES)


def snakemake(arguments, paths, before_job=None):
    """Returns whether it succeeded, and what it printed. `before_job` is a `module:function` that each job calls."""
    # A fork ends without running finalizers, so its temporary files are removed from here.
    with tempfile.TemporaryDirectory() as scratch:
        output, environment = Path(scratch, "output"), os.environ | {"TMPDIR": scratch}
        process = CONTEXT.Process(
            target=_main, args=(list(map(str, arguments)), paths, environment, output, before_job)
        )
        process.start()
        process.join()
        return not process.exitcode, output.read_text()


def _main(arguments, paths, environment, output, before_job):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment | {"PYTHONPATH": os.pathsep.join(paths)})
    sys.path[:0], tempfile.tempdir = paths, None
    warnings.simplefilter("ignore", DeprecationWarning)  # Of forking beside Snakemake's threads.
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)

    def start(command, **options):
        words = shlex.split(command)
        if not (scripts := [i for i, word in enumerate(words) if word.endswith("scripts/job.py")]):
            return subprocess.Popen(command, **options)
        if not (pid := _fork()):
            os._exit(_job(words[scripts[0] :], before_job))
        return types.SimpleNamespace(pid=pid, wait=lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    import_module("snakemake.shell").sp = types.SimpleNamespace(**vars(subprocess) | {"Popen": start})
    import_module("snakemake.cli").main([*arguments, "--scheduler", "greedy"])


def _fork():
    """filelock forbids a fork for the moment in which one of Snakemake's threads takes a lock."""
    while True:
        with suppress(RuntimeError):
            return os.fork()


def _job(argv, before_job):
    try:
        sys.argv = argv
        if before_job:
            module, _, name = before_job.partition(":")
            getattr(import_module(module), name)()
        runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as stop:
        return stop.code
    except BaseException:
        traceback.print_exc()
        return 1
    return 0
