"""Read a study's results into tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qa.data.example import Example
from qa.data.parquet import load_column, load_examples
from qa.evaluate.metrics import grade_set
from qa.files import read_json


class Paraphrased(NamedTuple):
    set: str
    split: str
    pivot: str
    examples: str
    originals: str


@dataclass
class Entrant:
    """One experiment on one split."""

    name: str
    result: dict[str, Any]
    answers: pd.DataFrame  # The first seed's.
    f1: NDArray[np.float64]  # (seeds, questions), 0 to 100
    exact_match: NDArray[np.float64]


@dataclass
class Contest:
    """The experiments that were scored on the same questions. The first is the others' baseline."""

    split: str
    examples: list[Example]
    sets: NDArray[np.str_]
    passages: NDArray[np.int64]
    entrants: list[Entrant]

    @property
    def set_names(self) -> list[str]:
        return list(dict.fromkeys(self.sets.tolist()))

    @cached_property
    def repeated(self) -> NDArray[np.bool_]:
        """Which questions any entrant was trained on with the same answer."""
        ids = {own for entrant in self.entrants for own in entrant.result["repeated_ids"]}
        return np.array([example.id in ids for example in self.examples])


def collect(entries: list[dict[str, Any]]) -> tuple[list[Contest], list[str]]:
    """Each entry has an `experiment`, a `split`, and the paths of its `result`, `answers` and `examples`.

    Also names what has no labels."""
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for entry in entries:
        groups.setdefault((entry["split"], *entry["examples"]), []).append(entry)
    contests, unlabelled = [], []
    for (split, *files), members in groups.items():
        paths = {Path(file).parent.name: file for file in files}
        sets = {name: load_examples(path) for name, path in paths.items()}
        unlabelled += [f"{name} ({split})" for name, examples in sets.items() if not examples[0].labelled]
        if sets := {name: examples for name, examples in sets.items() if examples[0].labelled}:
            contests.append(
                Contest(
                    split,
                    [example for examples in sets.values() for example in examples],
                    np.repeat(list(sets), [len(examples) for examples in sets.values()]),
                    np.concatenate([load_column(paths[name], "passage_key") for name in sets]),
                    [_entrant(member, sets) for member in members],
                )
            )
    return sorted(contests, key=lambda contest: contest.split != "test"), unlabelled


def _entrant(entry: dict[str, Any], sets: dict[str, list[Example]]) -> Entrant:
    frames = [pd.read_parquet(path) for path in entry["answers"]]
    frames = [frame[frame["set"].isin(list(sets))].reset_index(drop=True) for frame in frames]
    predictions = [dict(zip(frame["id"], frame["text"], strict=True)) for frame in frames]
    grades = 100 * np.array(
        [[grade[:2] for examples in sets.values() for grade in grade_set(examples, own)] for own in predictions]
    )
    result = read_json(entry["result"])
    return Entrant(entry["experiment"], result, frames[0], grades[..., 0], grades[..., 1])
