"""One of the processes that `qa.train.launch` starts."""

import json
import logging
import os
import signal
import sys
import time
import traceback
from datetime import timedelta
from pathlib import Path
from threading import Thread
from typing import Any, NoReturn

from pydantic import TypeAdapter
from torch import distributed

from qa.errors import UserError
from qa.hardware import collect_less, keep_freed_memory
from qa.train.assignment import Assignment
from qa.train.launch import ASSIGNMENT
from qa.train.run import take_part
from qa.train.team import LostWorker, Team

# A worker that dies is noticed at once. This is for one that hangs, and must outlast a validation on CPUs.
PATIENCE = timedelta(hours=6)
# When one worker dies, the rest fail too. They hold back, so that it is the one that is reported.
SECONDS_TO_HOLD_BACK = 10


class Launcher(logging.Handler):
    """The line to the process that started this one."""

    def __init__(self) -> None:
        super().__init__()
        self.line = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)

    def tell(self, **event: Any) -> None:
        self.line.write(json.dumps({"worker": event}) + "\n")

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(log=[record.levelno, record.getMessage()])

    def obey(self, leads: bool) -> NoReturn:
        while os.read(0, 64):
            if leads:
                os.kill(os.getpid(), signal.SIGTERM)
        os._exit(0)


def main(work: Path, target: Path, host: str, port: int) -> None:
    run = TypeAdapter(Assignment).validate_json((work / ASSIGNMENT).read_bytes())
    names = ("RANK", "LOCAL_RANK") if host == "127.0.0.1" else ("SLURM_PROCID", "SLURM_LOCALID")
    rank, local_rank = (int(os.environ[name]) for name in names)
    team, launcher, log = Team(rank, run.workers, local_rank), Launcher(), logging.getLogger("qa")
    (listening := Thread(target=launcher.obey, args=(team.leads,), daemon=True)).start()
    if team.leads:
        log.addHandler(launcher)
        log.setLevel(logging.INFO)
    else:
        log.addHandler(logging.NullHandler())
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    keep_freed_memory()
    collect_less()
    try:
        backend = "cpu:gloo,cuda:nccl" if team.pick_device().type == "cuda" else "gloo"
        store = distributed.TCPStore(host, port)
        distributed.init_process_group(backend, store=store, rank=rank, world_size=team.size, timeout=PATIENCE)
        take_part(run, work, target, team)
        if team.leads:
            launcher.tell(done=True)
    except (UserError, OSError) as error:
        launcher.tell(error=str(error))
    except Exception as error:
        time.sleep(SECONDS_TO_HOLD_BACK * isinstance(error, LostWorker))
        traceback.print_exc()
        # An orderly exit could wait for ever on a collective that was begun.
        os._exit(1)
    # Leaving first would break the others' connections. The launcher ends them all.
    listening.join()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
