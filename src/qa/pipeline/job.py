"""What every script does around its work: logging, threads, a GPU of its own, and plain errors."""

import getpass
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from qa.errors import UserError
from qa.hardware import collect_less, keep_freed_memory, limit_threads

log = logging.getLogger("qa")


@contextmanager
def job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Yield the job's recipe. Messages go to its log and to the terminal."""
    label = " ".join([snakemake.rule, *snakemake.wildcards]).replace("%", "%%")
    to_file, to_terminal = logging.FileHandler(snakemake.log[0], encoding="utf-8"), logging.StreamHandler()
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_terminal.setFormatter(logging.Formatter(f"[{label}] %(message)s"))
    log.handlers, log.propagate = [to_file, to_terminal], False
    log.setLevel(logging.INFO)
    limit_threads(snakemake.threads)
    collect_less()
    try:
        with ExitStack() as stack:
            if (gpus := snakemake.resources.get("gpu")) is not None:
                keep_freed_memory()
                stack.enter_context(own_gpu(gpus > 0))
            yield json.loads(snakemake.params.recipe)
    except (UserError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("Error:")
        sys.exit(1)


def gpus_per_job(setting: int | str) -> int:
    return int(shutil.which("nvidia-smi") is not None) if setting == "auto" else int(setting)


@contextmanager
def own_gpu(wanted: bool) -> Iterator[None]:
    """Wait for a GPU that no other local job holds, and hide the rest. Slurm does this itself."""
    if not wanted:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if not wanted or "SLURM_JOB_ID" in os.environ or not (gpus := _visible_gpus()):
        yield
        return
    from filelock import FileLock, Timeout

    folder = Path(tempfile.gettempdir(), f"robust-qa-{getpass.getuser()}")
    locks = {gpu: FileLock(folder / f"gpu-{gpu.replace('/', '_')}.lock") for gpu in gpus}
    while not (held := [gpu for gpu, lock in locks.items() if lock.is_locked]):
        for lock in locks.values():
            with suppress(Timeout):
                lock.acquire(blocking=False)
                break
        else:
            time.sleep(1)
    os.environ["CUDA_VISIBLE_DEVICES"] = held[0]
    try:
        yield
    finally:
        locks[held[0]].release()


def _visible_gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return query.stdout.split() if query.returncode == 0 else []
