"""List stored models and translations that the config has no use for."""

from argparse import ArgumentParser, Namespace
from contextlib import chdir
from pathlib import Path

lazy from filelock import Timeout
lazy from tqdm import tqdm

lazy from qa.config import registry
lazy from qa.config.load import load_study
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.prune import needed
lazy from qa.pipeline.store import Entry


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", help="the study; default: this folder")
    parser.add_argument("--delete", action="store_true", help="delete what is listed")
    parser.add_argument("--unfinished", action="store_true", help="include such checkpoints of runs that were stopped")


def run(arguments: Namespace) -> None:
    study = load_study(Path(arguments.folder, "config.yaml"))
    registry.allow_modules_in(Path(arguments.folder))
    total = stopped = 0
    with chdir(arguments.folder):
        is_needed = needed(Plan(study))
        for entry in Entry.all():
            finished = entry.finished.is_dir()
            size = sum(file.stat().st_size for file in entry.folder.rglob("*") if file.is_file())
            if is_needed(entry) or not size:
                continue
            if not finished and not arguments.unfinished:
                stopped += size
                continue
            try:
                with entry.lock().acquire(blocking=False):
                    if arguments.delete:
                        entry.delete()
            except Timeout:
                continue  # A job is working on it.
            total += size
            print(f"{_size(size):>8}  {entry.name}{'' if finished else '  (unfinished)'}")
    if not total:
        print("Nothing stored is unused.")
    else:
        print(f"Deleted {_size(total)}." if arguments.delete else f"{_size(total)} is unused. --delete removes it.")
    if stopped:
        print(f"Stopped runs with other settings hold {_size(stopped)}. --unfinished includes them.")


def _size(size: int) -> str:
    return tqdm.format_sizeof(size, "B")
