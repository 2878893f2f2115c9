"""List stored models and translations that no result uses."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from filelock import Timeout
lazy from tqdm import tqdm

from qa.paths import STORE
lazy from qa.config.load import load_study
lazy from qa.files import read_json
lazy from qa.inference.card import CARD
lazy from qa.pipeline import layout
lazy from qa.pipeline.layout import Part
lazy from qa.pipeline.runs import Run
lazy from qa.pipeline.store import Entry


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", help="the study; default: this folder")
    parser.add_argument("--delete", action="store_true", help="delete what is listed")
    parser.add_argument("--unfinished", action="store_true", help="include checkpoints of runs that were stopped")


def run(arguments: Namespace) -> None:
    folder = Path(arguments.folder)
    used = _used(folder)
    total = stopped = 0
    for entry in map(Entry, sorted((folder / STORE).glob("*/*/"))):
        finished = entry.finished.is_dir()
        size = sum(file.stat().st_size for file in entry.folder.rglob("*") if file.is_file())
        if entry.name in used or not size:
            continue
        if not finished and not arguments.unfinished:
            stopped += size
            continue
        try:
            with entry.lock().acquire(blocking=False):
                if arguments.delete:
                    # Renamed first: half a finished folder must never be taken for a whole one.
                    if finished:
                        shutil.rmtree(entry.work, ignore_errors=True)
                        entry.finished.rename(entry.work)
                    shutil.rmtree(entry.work)
        except Timeout:
            continue  # A job is working on it.
        total += size
        print(f"{_size(size):>8}  {entry.name}{'' if finished else '  (unfinished)'}")
    if not total:
        print("Nothing stored is unused.")
    else:
        print(f"Deleted {_size(total)}." if arguments.delete else f"{_size(total)} is unused. --delete removes it.")
    if stopped:
        print(f"Stopped runs hold {_size(stopped)}, to resume from. --unfinished includes them.")


def _used(folder: Path) -> set[str]:
    """The entries behind the outputs that the config still has a place for."""
    study = load_study(folder / "config.yaml")
    runs = [run.name for name in study.experiments for run in Run.all(study, name)]
    records = [f"{place.format(run=run)}/{CARD}" for run in runs for place in (layout.TRAINED, layout.MODEL)]
    records += [
        layout.TRANSLATIONS.format(set=name, trip=Part(name, split, pivot).trip)
        for name in study.data.sets
        for split in ("train", "val")
        for pivot in study.augment.pivots
    ]
    records.append(f"{layout.TRANSLATOR}/source.json")
    return {read_json(folder / record)["stored"] for record in records if (folder / record).exists()}


def _size(size: int) -> str:
    return tqdm.format_sizeof(size, "B")
