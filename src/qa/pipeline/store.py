"""Costly work, kept where Snakemake cannot delete it and named by what made it."""

import logging
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from qa.files import digest, share
from qa.paths import STORE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One piece of work. `work` survives a kill; `finished` appears whole or not at all."""

    name: str  # kind/recipe-contents. Release 0.1.0's have one digest and no dash.

    @classmethod
    def of(cls, kind: str, recipe: Any, contents: Any) -> Entry:
        """`contents` digests what the inputs hold, so work survives any change upstream that leaves that alone."""
        return cls(f"{kind}/{digest(recipe)}-{digest(contents)}")

    @classmethod
    def all(cls) -> Iterator[Entry]:
        return (cls(folder.relative_to(STORE).as_posix()) for folder in sorted(STORE.glob("*/*/")))

    @property
    def recipe(self) -> str | None:
        recipe, dash, _ = self.folder.name.partition("-")
        return recipe if dash else None

    @property
    def folder(self) -> Path:
        return STORE / self.name

    @property
    def work(self) -> Path:
        return self.folder / "work"

    @property
    def finished(self) -> Path:
        return self.folder / "finished"

    def lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def ensure(self, build: Callable[[Path], object], forced_by: str = "") -> Path:
        """Return the finished folder, first calling `build` on an empty one if there is none.

        `forced_by` names a command that wants the work done again. It is done once, however often that retries.
        """
        # Two experiments can ask for the same work at once; the second waits and finds it done.
        with self.lock():
            if self.finished.is_dir() and (not forced_by or (self.finished / f".{forced_by}").exists()):
                log.info("Found in the store (%s).", self.name)
            else:
                partial = self.work / "partial"
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir(parents=True)
                build(partial)
                if forced_by:
                    (partial / f".{forced_by}").touch()
                share(partial)
                self._unfinish()
                partial.rename(self.finished)
            shutil.rmtree(self.work, ignore_errors=True)
        return self.finished

    def delete(self) -> None:
        """Call with the lock held."""
        self._unfinish()
        shutil.rmtree(self.work)

    def _unfinish(self) -> None:
        # Moved away first: half a finished folder must never be taken for a whole one.
        if self.finished.exists():
            shutil.rmtree(old := self.work / "old", ignore_errors=True)
            self.work.mkdir(exist_ok=True)
            self.finished.rename(old)
