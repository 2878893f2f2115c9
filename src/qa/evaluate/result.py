"""An experiment's result: its scores over all seeds, and how far to trust them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from qa.data.check import answer_keys
from qa.data.example import Example
from qa.data.parquet import load_column
from qa.evaluate.metrics import score_sets

FORMAT = 1


def score_run(sets: Mapping[str, Sequence[Example]], answers_path: str) -> dict[str, Any]:
    """One seed's scores, with the course decoder's and the gate's mean weights where it has them."""
    answers = pq.ParquetFile(answers_path).read().to_pydict()
    result = score_sets(sets, dict(zip(answers["id"], answers["text"], strict=True)))
    if None not in answers["course"]:
        course = score_sets(sets, dict(zip(answers["id"], answers["course"], strict=True)))
        for own, theirs in [
            (result, course),
            *zip(result["sets"].values(), course["sets"].values(), strict=True),
        ]:
            own["course"] = {key: theirs[key] for key in ("f1", "exact_match")}
    for name, own in result["sets"].items() if answers["gate"][0] else ():
        own["gate"] = np.array(answers["gate"])[np.array(answers["set"]) == name].mean(axis=0).tolist()
    return result


def mean_over_seeds(results: Sequence[Any]) -> Any:
    """Average the scores in results of one shape; counts are the same in each."""
    first = results[0]
    if isinstance(first, dict):
        return {key: mean_over_seeds([result[key] for result in results]) for key in first}
    if isinstance(first, list):
        return [mean_over_seeds(column) for column in zip(*results, strict=True)]
    return fmean(results) if isinstance(first, float) else first


def repeated_ids(sets: Mapping[str, Sequence[Example]], trained: Sequence[str]) -> list[str]:
    """The scored questions that were trained on with the same answer, on any passage."""
    rows = (row for path in trained for row in _rows(path, "question", "references", "fold"))
    known = _Known((key, fold) for question, references, fold in rows for key in answer_keys(question, references))
    examples = (example for own in sets.values() for example in own)
    return [e.id for e in examples if any(known.has(key, e.fold) for key in answer_keys(e.question, e.references))]


def seen_in_training(scored: Sequence[str], trained: Sequence[str]) -> dict[str, int]:
    """How many of the scored questions were trained on, and how many ask about a passage that was."""
    counts = {}
    for label, column in (("questions", "pair_key"), ("questions_on_seen_passages", "passage_key")):
        known = _Known(row for path in trained for row in _rows(path, column, "fold"))
        counts[label] = sum(known.has(*row) for path in scored for row in _rows(path, column, "fold"))
    return counts


class _Known:
    """What training saw. The model that answers a fold saw nothing that is in that fold alone."""

    def __init__(self, keys_and_folds: Iterable[tuple[int, int]]) -> None:
        self.only_in: dict[int, int] = {}
        for key, fold in keys_and_folds:
            self.only_in[key] = fold if self.only_in.get(key, fold) == fold else 0

    def has(self, key: int, fold: int) -> bool:
        return key in self.only_in and not (fold and self.only_in[key] == fold)


def _rows(path: str, *columns: str) -> Iterator[Any]:
    return zip(*(load_column(path, column) for column in columns), strict=True)
