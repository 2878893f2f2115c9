"""Costly work, kept where Snakemake cannot delete it and named by what made it."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from qa.files import digest
from qa.paths import STORE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One piece of work. `work` survives a kill; `finished` appears whole or not at all."""

    folder: Path

    @classmethod
    def of(cls, kind: str, identity: Any, store: Path = STORE) -> Entry:
        """`identity` holds settings and digests of inputs and code: never a path or a time."""
        return cls(store / kind / digest(identity))

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def finished(self) -> Path:
        return self.folder / "finished"

    def lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def ensure(self, build: Callable[[Path], object]) -> Path:
        """Return the finished folder, first calling `build` on an empty one if there is none."""
        # Two experiments can ask for the same work at once; the second waits and finds it done.
        with self.lock():
            if self.finished.is_dir():
                log.info("Found in the store (%s).", self.name)
            else:
                partial = self.work / "partial"
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                build(partial)
                partial.rename(self.finished)
            shutil.rmtree(self.work, ignore_errors=True)
        return self.finished
