"""Named among a run's heads, so that each worker imports it. It turns dropout off, and makes things go wrong."""

import os
import signal
import time

import pytest
from runs import switch_off_dropout

from qa.train.monitor import Monitor

RANK = os.environ.get("RANK") or os.environ["SLURM_PROCID"]


def stepped(self, step):
    if os.environ.get("KILL_AT") == str(step) and RANK == "1":
        os.kill(os.getpid(), signal.SIGKILL)
    if os.environ.get("STOP_AT") == str(step) and RANK == "0":
        os.kill(int(os.environ["LAUNCHER"]), signal.SIGTERM)
        time.sleep(1)


switch_off_dropout(pytest.MonkeyPatch())
Monitor.stepped = stepped
