"""The report's tables, as rows of plain values."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qa.evaluate.report.collect import Contest, Paraphrased
from qa.evaluate.statistics import Bootstrap, Estimate
from qa.files import read_json

Row = dict[str, Any]
ALL = "all sets"


def score_rows(contest: Contest) -> list[Row]:
    """Each experiment's scores, over all sets and on each."""
    masks = {ALL: np.full(len(contest.sets), True)}
    if len(contest.set_names) > 1:
        masks |= {name: contest.sets == name for name in contest.set_names}
    rows = []
    for name, mask in masks.items():
        bootstrap = Bootstrap(contest.passages[mask].tolist())
        for entrant in contest.entrants:
            row: Row = {"split": contest.split, "experiment": entrant.name, "set": name, "questions": int(mask.sum())}
            for metric in ("f1", "exact_match"):
                row |= _columns(metric, bootstrap.score(getattr(entrant, metric)[:, mask]), 0)
            each = entrant.f1[:, mask].mean(axis=1)
            rows.append(row | {"seeds": len(each), "worst_seed_f1": each.min(), "best_seed_f1": each.max()})
    return rows


def difference_rows(contest: Contest) -> list[Row]:
    """Each experiment's F1 against the first one's."""
    return _differences(contest, np.full(len(contest.examples), True))


def difference_rows_without_repeats(contest: Contest) -> list[Row]:
    """Empty if training repeats none of the questions, or all: that makes no second comparison."""
    repeated = contest.repeated
    return _differences(contest, ~repeated) if repeated.any() and not repeated.all() else []


def _differences(contest: Contest, kept: NDArray[np.bool_]) -> list[Row]:
    baseline, *others = contest.entrants
    bootstrap = Bootstrap(contest.passages[kept].tolist())
    rows = []
    for entrant in others:
        same_seeds = entrant.result["settings"]["seeds"] == baseline.result["settings"]["seeds"]
        estimate = bootstrap.difference(entrant.f1[:, kept], baseline.f1[:, kept], len(others), same_seeds)
        names = {
            "split": contest.split,
            "experiment": entrant.name,
            "against": baseline.name,
            "questions": int(kept.sum()),
        }
        # Questions that a model has trained on say nothing about it, however clear the gap.
        seen = any("seen in training" in own.result["optimistic"] for own in (entrant, baseline))
        verdict = "not comparable: seen in training" if seen else estimate.verdict
        rows.append(names | _columns("f1_difference", estimate, -100) | {"verdict": verdict})
    return rows


def paraphrase_rows(parts: Iterable[Paraphrased]) -> list[Row]:
    counts = {part: read_json(Path(part.examples).with_suffix(".json")) for part in parts}
    keys = ("kept", "duplicate", "dropped", "shared_words")
    return [
        {"set": part.set, "split": part.split, "pivot": part.pivot} | {key: own[key] for key in keys}
        for part, own in counts.items()
    ]


def stage_rows(stages: Mapping[str, Mapping[str, list[str]]]) -> list[Row]:
    """From the timing that Snakemake kept of each job's last run."""
    rows = []
    for rule, stage in stages.items():
        paths = [path for path in stage["jobs"] if Path(path).exists()]
        if paths:
            timings = pd.concat([pd.read_csv(path, sep="\t", na_values=["-"]) for path in paths])
            peak = timings["max_rss"].max()
            rows.append(
                {
                    "stage": rule,
                    "jobs": len(paths),
                    "seconds": timings["s"].sum(),
                    "peak_mb": peak if peak > 0 else None,
                }
            )
    return sorted(rows, key=lambda row: -row["seconds"])


def cells(rows: Sequence[Row]) -> list[list[Any]]:
    """A header, then each row's values, rounded."""
    body = [[round(value, 2) if isinstance(value, float) else value for value in row.values()] for row in rows]
    return [list(rows[0]), *body] if rows else []


def markdown(rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    header, *body = cells(rows)
    lines = [header, ["---"] * len(header), *body]
    return "".join(f"| {' | '.join('' if cell is None else str(cell) for cell in line)} |\n" for line in lines)


def _columns(name: str, estimate: Estimate, floor: float) -> Row:
    low, high = max(estimate.low, floor), min(estimate.high, 100)
    return {name: estimate.value, f"{name}_low": float(low), f"{name}_high": float(high)}
