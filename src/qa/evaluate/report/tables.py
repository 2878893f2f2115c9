"""The report's tables, as rows of plain values."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qa.evaluate.report.collect import Contest, Entrant, Paraphrased
from qa.evaluate.statistics import TOO_CLOSE, Bootstrap, Estimate
from qa.files import read_json

Row = dict[str, Any]
ALL = "all sets"
PARAPHRASE_COUNTS = ("kept", "duplicate", "dropped")
SENTENCE_COUNTS = (
    "answer_sentence_reworded",
    "answer_sentence_left_as_written",
    "unfaithful_sentences_left_as_written",
)
NEAR_CHANCE = 0.1  # Of the way from chance to always right.


def score_rows(contest: Contest) -> list[Row]:
    """Each experiment's scores, over all sets and on each."""
    masks = {ALL: np.full(len(contest.sets), True)}
    if len(contest.set_names) > 1:
        masks |= {name: contest.sets == name for name in contest.set_names}
    rows = []
    for name, mask in masks.items():
        bootstrap = Bootstrap(contest.units[mask].tolist())
        for entrant in contest.entrants:
            row: Row = {"split": contest.split, "experiment": entrant.name, "set": name, "questions": int(mask.sum())}
            for metric in ("f1", "exact_match"):
                row |= _columns(metric, bootstrap.score(getattr(entrant, metric)[:, mask]), 0)
            each = entrant.f1[:, mask].mean(axis=1)
            rows.append(row | {"seeds": len(each), "worst_seed_f1": each.min(), "best_seed_f1": each.max()})
    return rows


def difference_rows(contest: Contest, against: Entrant | None = None) -> list[Row]:
    """Each other experiment's F1 against one, by default the first."""
    baseline = against or contest.entrants[0]
    others = [entrant for entrant in contest.entrants if entrant is not baseline]
    bootstrap = Bootstrap(contest.units.tolist())
    rows = []
    for entrant in others:
        same_seeds = entrant.result["settings"]["seeds"] == baseline.result["settings"]["seeds"]
        pair = (entrant.f1, baseline.f1, len(others), same_seeds)
        estimate = bootstrap.difference(*pair)
        # Questions that a model has trained on say nothing about it, however clear the gap.
        seen = entrant.saw_the_questions or baseline.saw_the_questions
        verdict = "not comparable: seen in training" if seen else estimate.verdict
        more = bootstrap.more_questions(*pair) if verdict == TOO_CLOSE else np.nan
        rows.append(
            {"split": contest.split, "experiment": entrant.name, "against": baseline.name}
            | {"questions": len(contest.examples)}
            | _columns("f1_difference", estimate, -100)
            | {"verdict": verdict, "more_questions": None if np.isnan(more) else more if np.isinf(more) else int(more)}
        )
    return rows


def paraphrase_rows(parts: Iterable[Paraphrased]) -> list[Row]:
    counts = {part: read_json(part.counts) for part in parts}
    keys = (*PARAPHRASE_COUNTS, "shared_words", *SENTENCE_COUNTS)
    return [
        {"set": part.set, "split": part.split, "pivot": part.pivot} | {key: own[key] for key in keys}
        for part, own in counts.items()
    ]


def paraphrase_totals(rows: Sequence[Row]) -> dict[str, int]:
    return {key: sum(row[key] for row in rows) for key in (*PARAPHRASE_COUNTS, *SENTENCE_COUNTS)}


def adversary_rows(accuracies: Mapping[str, Mapping[str, Any]]) -> list[Row]:
    """From each adversarial model's `domain_accuracy`."""
    rows = []
    for name, own in accuracies.items():
        lead, chance = own["probe"] - own["chance"], own["chance"]
        luck = 2 * (chance * (1 - chance) / own["windows"]) ** 0.5
        if lead <= NEAR_CHANCE * (1 - chance):
            worked = "yes: the probe is near chance"
        else:
            worked = "too few windows to tell" if lead <= luck else "no: the probe still reads the domain"
        figures = {key: own[key] for key in ("probe", "chance", "discriminator", "windows")}
        rows.append({"experiment": name, "worked": worked} | figures)
    return rows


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
