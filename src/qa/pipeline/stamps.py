"""The key that each job's outputs were made with, and why it differs from today's."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from qa.files import read_json
from qa.pipeline.stage import Stage
lazy from qa.pipeline.plan import Plan

FORMAT = 1
MOST_CHANGES, LONGEST_VALUE = 6, 40


def stamp_path(stage: Stage) -> str:
    return stage.fill(stage.place("keys", ".json"))


def read_stamp(path: str) -> dict[str, Any]:
    """`key` is null from a job's start until its outputs are whole. A stamp that cannot be read is none."""
    try:
        return dict(read_json(path))
    except OSError, ValueError, TypeError:
        return {}


class Staleness:
    """Snakemake's own times and records miss a change once a job has failed, so stamps overrule them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.is_stale = cache(self._is_stale)

    def starts_rerun(self, stage: Stage) -> bool:
        """Whether it is the first stale job on its path. Snakemake reruns what follows a job."""
        return self.is_stale(stage) and not any(map(self.is_stale, self.plan.needs(stage).upstream))

    def reason(self, stage: Stage) -> str | None:
        """Which of a stale job's own settings or code changed. None if it only follows another job."""
        stamp = read_stamp(stamp_path(stage))
        if "recipe" not in stamp:
            return "nothing records what made its output" if self.starts_rerun(stage) else None
        old, new = stamp["recipe"], json.loads(json.dumps(self.plan.recipe(stage)))
        changes = [*_changes(old["settings"], new["settings"])]
        if modules := sorted({name for name, _ in old["code"].items() ^ new["code"].items()}):
            changes.append(f"the code in {', '.join(modules)}")
        if changes:
            return f"changed {'; '.join(changes[:MOST_CHANGES])}{'; and more' * (len(changes) > MOST_CHANGES)}"
        if not self.starts_rerun(stage):
            return None
        return "its inputs changed" if stamp["key"] else "its last run did not finish"

    def _is_stale(self, stage: Stage) -> bool:
        """A job that has never run is not stale: Snakemake sees for itself that it is missing."""
        if stamp := read_stamp(stamp_path(stage)):
            if stamp.get("key") != self.plan.key(stage):
                return True
        elif any(Path(path).exists() for path in stage.paths):
            return True
        return any(map(self.is_stale, self.plan.needs(stage).upstream))


def _changes(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if old == new:
        return
    if not (isinstance(old, dict) and isinstance(new, dict)):
        values = [json.dumps(value, ensure_ascii=False) for value in (old, new)]
        yield f"{name} from {values[0]} to {values[1]}" if max(map(len, values)) <= LONGEST_VALUE else name
    elif "sha256" in new and old.get("path") == new.get("path") is not None:
        yield f"the file {new['path']}"
    else:
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
