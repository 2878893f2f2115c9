"""Read a study's results into tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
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
    counts: str
    refused: str


@dataclass
class Entrant:
    """One experiment on one split."""

    name: str
    result: dict[str, Any]
    answers: pd.DataFrame  # The first seed's.
    f1: NDArray[np.float64]  # (seeds, questions), 0 to 100
    exact_match: NDArray[np.float64]

    @property
    def saw_the_questions(self) -> bool:
        return "seen in training" in self.result["optimistic"]

    def only(self, kept: NDArray[np.bool_]) -> Entrant:
        return replace(self, answers=self.answers[kept], f1=self.f1[:, kept], exact_match=self.exact_match[:, kept])


@dataclass
class Contest:
    """The experiments that were scored on the same questions. The first is the others' baseline."""

    split: str
    examples: list[Example]
    sets: NDArray[np.str_]
    units: NDArray[np.int64]  # What the bootstrap resamples: for each question, its passage or itself.
    entrants: list[Entrant]

    @property
    def set_names(self) -> list[str]:
        return list(dict.fromkeys(self.sets.tolist()))

    @property
    def folded(self) -> list[str]:
        return [name for name in self.set_names if name in self.entrants[0].result["cross_validated"]]

    @cached_property
    def repeated(self) -> NDArray[np.bool_]:
        """Which questions an entrant was trained on with the same answer. One that saw them all has no verdict."""
        ids = {own for each in self.entrants if not each.saw_the_questions for own in each.result["repeated_ids"]}
        return np.array([example.id in ids for example in self.examples])

    @cached_property
    def fair(self) -> Contest:
        """Without the repeated questions, unless that leaves none."""
        if (kept := ~self.repeated).all() or not kept.any():
            return self
        entrants = [entrant.only(kept) for entrant in self.entrants]
        return Contest(self.split, list(compress(self.examples, kept)), self.sets[kept], self.units[kept], entrants)


def collect(entries: list[dict[str, Any]]) -> tuple[list[Contest], list[str]]:
    """Each entry has an `experiment`, a `split`, and the paths of its `result`, `answers` and `examples`.

    Test comes first. Also names what has no labels."""
    groups: dict[tuple[str, ...], dict[str, dict[str, Any]]] = {}
    for entry in sorted(entries, key=lambda entry: entry["split"] != "test"):
        # Folds can stand for both splits, which are then one contest.
        groups.setdefault(tuple(entry["examples"]), {}).setdefault(entry["experiment"], entry)
    contests, unlabelled = [], []
    for files, members in groups.items():
        split = next(iter(members.values()))["split"]
        paths = {Path(file).parent.name: file for file in files}
        sets = {name: load_examples(path) for name, path in paths.items()}
        unlabelled += [f"{name} ({split})" for name, examples in sets.items() if not examples[0].labelled]
        if sets := {name: examples for name, examples in sets.items() if examples[0].labelled}:
            contests.append(
                Contest(
                    split,
                    [example for examples in sets.values() for example in examples],
                    np.repeat(list(sets), [len(examples) for examples in sets.values()]),
                    np.concatenate([_units(paths[name]) for name in sets]),
                    [_entrant(member, sets) for member in members.values()],
                )
            )
    return contests, unlabelled


def _units(path: str) -> list[int]:
    """Passages; or questions, where the folds had to cut through a passage, as they do through one long document."""
    passages = load_column(path, "passage_key")
    is_cut = len(set(zip(passages, load_column(path, "fold"), strict=True))) > len(set(passages))
    return load_column(path, "pair_key") if is_cut else passages


def _entrant(entry: dict[str, Any], sets: dict[str, list[Example]]) -> Entrant:
    frames = [pd.read_parquet(path) for path in entry["answers"]]
    frames = [frame[frame["set"].isin(list(sets))].reset_index(drop=True) for frame in frames]
    predictions = [dict(zip(frame["id"], frame["text"], strict=True)) for frame in frames]
    grades = 100 * np.array(
        [[grade[:2] for examples in sets.values() for grade in grade_set(examples, own)] for own in predictions]
    )
    result = read_json(entry["result"])
    return Entrant(entry["experiment"], result, frames[0], grades[..., 0], grades[..., 1])
