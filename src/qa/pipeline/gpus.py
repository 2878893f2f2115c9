"""Which GPUs there are, and which of them a job may use."""

import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

lazy from filelock import FileLock, Timeout
lazy from platformdirs import user_cache_path

from qa.errors import UserError
from qa.files import digest


def visible_gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu not in ("", "-1", "NoDevFiles")]
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return ["0"]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return query.stdout.split() if query.returncode == 0 else []


@contextmanager
def own_gpus(count: int) -> Iterator[None]:
    """Wait for `count` GPUs that no other job here holds, and hide the rest."""
    os.environ["QA_GPUS"] = str(count)
    if not count:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    # Where none is listed, torch either finds one of another make or says why it cannot.
    if not count or not (gpus := visible_gpus()):
        yield
        return
    if len(gpus) < count:
        raise UserError(f"workers: {count} workers need as many GPUs, and this job can see {len(gpus)}.")
    # Slurm numbers each allocation's GPUs from 0. The folder is the user's own, which /tmp is not.
    where = [platform.node(), os.environ.get("SLURM_JOB_ID")]
    locks = {gpu: FileLock(user_cache_path("robust-qa") / "gpus" / f"{digest([where, gpu])}.lock") for gpu in gpus}
    while True:
        # All or none, or two jobs could each wait for what the other holds.
        with ExitStack() as stack:
            for lock in locks.values():
                if sum(own.is_locked for own in locks.values()) < count:
                    with suppress(Timeout):
                        stack.enter_context(lock.acquire(blocking=False))
            if len(held := [gpu for gpu in gpus if locks[gpu].is_locked]) == count:
                os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held)
                yield
                return
        time.sleep(0.5)
