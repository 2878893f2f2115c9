"""Start the workers of one run, here or across a Slurm allocation, and see them to their end.

A worker says what it has to as lines of JSON on stdout. It stops at the next whole step when a line comes on stdin,
and at once when stdin closes, so none outlives the process that holds the run's folder.
"""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from pydantic import TypeAdapter
from torch.distributed import TCPStore

from qa.errors import UserError
from qa.files import writing
from qa.hardware import usable_cores
from qa.train.assignment import Assignment
from qa.train.checkpoint import on_stop_signals

ASSIGNMENT, STDERR = "assignment.json", "workers.log"
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
SECONDS_TO_END = 30
log = logging.getLogger(__name__)


def launch(run: Assignment, work: Path, target: Path) -> None:
    nodes = run.nodes if "SLURM_JOB_ID" in os.environ else 1
    with writing(work):
        work.mkdir(parents=True, exist_ok=True)
        (work / ASSIGNMENT).write_bytes(TypeAdapter(Assignment).dump_json(run))
    host = socket.gethostname() if nodes > 1 else "127.0.0.1"
    # Left to itself, the store would listen on every interface.
    listener = socket.create_server(("" if nodes > 1 else host, 0))
    store = TCPStore(host, listener.getsockname()[1], is_master=True, master_listen_fd=listener.detach())
    command = [sys.executable, "-P", "-m", "qa.train.worker", *map(str, (work, target, host, store.port))]
    log.info("Training on %d workers%s.", run.workers, f" across {nodes} nodes" if nodes > 1 else "")
    with ExitStack() as stack:
        stderr, processes = stack.enter_context((work / STDERR).open("wb")), []
        for words, variables in _across(command, run.workers, nodes) if nodes > 1 else _here(command, run.workers):
            # Workers must find what this process does, such as a user's head.
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))} | variables
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
            # In a session of their own, so that Ctrl-C reaches them through this process alone.
            processes.append(subprocess.Popen(words, env=environment, bufsize=0, start_new_session=True, **pipes))
            stack.callback(_end, processes[-1])
        with on_stop_signals(lambda: _ask_to_stop(processes[0])):
            _watch(processes, work / STDERR)


def _here(command: list[str], workers: int) -> Iterator[tuple[list[str], dict[str, str]]]:
    threads = str(max(usable_cores() // workers, 1))
    shared = {f"{name}_SOCKET_IFNAME": LOOPBACK for name in ("GLOO", "NCCL")}
    for rank in map(str, range(workers)):
        yield command, shared | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": threads}


def _across(command: list[str], workers: int, nodes: int) -> Iterator[tuple[list[str], dict[str, str]]]:
    options = [f"--nodes={nodes}", f"--ntasks={workers}", f"--ntasks-per-node={workers // nodes}"]
    options.append(f"--cpus-per-task={usable_cores()}")
    # --overlap: this process may be a step itself. NCCL needs every GPU of a node in view.
    yield ["srun", *options, "--overlap", "--kill-on-bad-exit", "--cpu-bind=none", "--gpu-bind=none", *command], {}


def _watch(processes: Sequence[subprocess.Popen[bytes]], stderr: Path) -> None:
    """Pass on what the workers say until the leader is done, or any has failed."""
    events: SimpleQueue[dict[str, Any]] = SimpleQueue()
    for process in processes:
        Thread(target=_listen, args=(process, events), daemon=True).start()
    while not (event := events.get()).get("done"):
        if "log" in event:
            log.log(*event["log"])
        elif "error" in event:
            raise UserError(event["error"])
        else:
            status = event["status"]
            how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
            last = stderr.read_text(errors="replace").strip().splitlines()[-1:]
            raise UserError(
                f"a worker {how}{''.join(f' ({line})' for line in last)}; see {stderr}. "
                "Run the same command to resume from the checkpoint, with any number of workers."
            )


def _listen(process: subprocess.Popen[bytes], events: SimpleQueue[dict[str, Any]]) -> None:
    assert process.stdout
    with process.stdout:
        for line in process.stdout:
            # A cluster's prolog may print too.
            with suppress(ValueError, KeyError, TypeError):
                events.put(json.loads(line)["worker"])
    events.put({"status": process.wait()})


def _ask_to_stop(leader: subprocess.Popen[bytes]) -> None:
    assert leader.stdin
    with suppress(BrokenPipeError):
        leader.stdin.write(b"stop\n")


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        process.wait(SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
