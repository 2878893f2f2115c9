"""Plots of the experiments on one set of questions."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from qa.evaluate.calibration import trades
from qa.evaluate.report.collect import Contest
from qa.evaluate.report.plots.canvas import STYLE, Plot, finish, new_axes
from qa.evaluate.report.tables import ALL, Row

VERDICT_COLOURS = {"better": "#1a7f37", "worse": "#c62828"}
QUESTION_WORDS = ("what", "which", "who", "when", "where", "why", "how")


def contest_plots(contest: Contest, scores: Sequence[Row], differences: Sequence[Row]) -> list[Plot]:
    words = [example.question.lower().replace("?", " ").split() for example in contest.examples]
    kinds = [next((word for word in own if word in QUESTION_WORDS), "other") for own in words]
    lengths = [len(example.references[0].split()) if example.references else 0 for example in contest.examples]
    sizes = pd.cut(lengths, [-1, 0, 1, 2, 4, 8, np.inf], labels=["none", "1", "2", "3-4", "5-8", "9+"])
    with matplotlib.rc_context(STYLE):
        plots = [
            _differences(differences),
            _lambdas(contest, scores),
            _calibration(contest),
            _trade(contest),
            _breakdown(contest, sizes, "answer length", "words in the gold answer"),
            _breakdown(contest, pd.Categorical(kinds, [*QUESTION_WORDS, "other"]), "question word", "question word"),
            *(_gate(entrant.name, entrant.result) for entrant in contest.entrants),
        ]
    return [plot for plot in plots if plot]


def _differences(rows: Sequence[Row]) -> Plot | None:
    if not rows:
        return None
    axes = new_axes(f"F1 minus that of {rows[0]['against']}", "experiment", height=max(2.0, 0.9 + 0.3 * len(rows)))
    axes.axvline(0, color="#888", linewidth=1)
    for y, row in enumerate(rows):
        colour = VERDICT_COLOURS.get(row["verdict"], "#555")
        axes.plot([row["f1_difference_low"], row["f1_difference_high"]], [y, y], color=colour)
        axes.plot(row["f1_difference"], y, "o", color=colour)
    axes.set_yticks(range(len(rows)), [row["experiment"] for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    return finish(axes, "Differences", "A range that crosses zero is too close to call.")


def _lambdas(contest: Contest, scores: Sequence[Row]) -> Plot | None:
    overall = {row["experiment"]: row for row in scores if row["set"] == ALL}
    families: dict[str, list[tuple[float, Row]]] = {}
    for entrant in contest.entrants:
        if (settings := entrant.result["settings"])["adversary"]:
            # A line joins only experiments that differ in nothing but lambda.
            family = families.setdefault(str(settings | {"adversary": None}), [])
            family.append((settings["adversary"]["weight"], overall[entrant.name]))
    if not any(len(family) > 1 for family in families.values()):
        return None
    axes = new_axes("lambda, the adversary's weight", "F1")
    for family in families.values():
        weights, rows = zip(*sorted(family, key=lambda pair: pair[0]), strict=True)
        reach = [[row["f1"] - row["f1_low"] for row in rows], [row["f1_high"] - row["f1"] for row in rows]]
        axes.errorbar(weights, [row["f1"] for row in rows], reach, marker="o", label=family[0][1]["experiment"])
    ticks = sorted({weight for family in families.values() for weight, _ in family})
    axes.set_xscale("symlog", linthresh=min((tick for tick in ticks if tick), default=1))
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.margins(x=0.05)
    return finish(axes, "F1 against the adversary's weight", "A line joins experiments that differ in nothing else.")


def _calibration(contest: Contest) -> Plot | None:
    # A curve needs three points, and a point needs ten questions.
    if (count := len(contest.examples)) < 30:
        return None
    axes = new_axes("the model's confidence, %", "answers that are exactly right, %")
    axes.plot([0, 100], [0, 100], color="#888", linestyle=":")
    for entrant in contest.entrants:
        scores = 100 * entrant.answers["score"].to_numpy()
        bins = np.array_split(np.argsort(scores), int(np.clip(count // 30, 3, 10)))
        points = [(scores[rows].mean(), entrant.exact_match[0, rows].mean()) for rows in bins]
        axes.plot(*zip(*points, strict=True), marker=".", label=entrant.name)
    caption = f"Each point is about {count // len(bins)} questions. Below the dotted line, a model is overconfident."
    return finish(axes, "Calibration", caption)


def _trade(contest: Contest) -> Plot | None:
    axes, reached = new_axes("questions answered, %", "answers that are exactly right, %"), []
    for entrant in contest.entrants:
        given = (entrant.answers["text"] != "").to_numpy()
        if found := trades(entrant.answers["score"].to_numpy()[given], entrant.exact_match[0, given], len(given)):
            axes.plot([100 * own.answered for own in found], [own.accuracy for own in found], label=entrant.name)
            share = max((own.answered for own in found if own.accuracy >= 90), default=0)
            reached.append(f"{entrant.name} {share:.0%}")
    axes.axhline(90, color="#888", linestyle=":")
    axes.set(xlim=(0, 100), ylim=(0, 102))
    caption = (
        "A model that gives only its surest answers is right more often; `--min-accuracy` picks a point. "
        f"Share of these questions answered with 90% right: {', '.join(reached)}."
    )
    return finish(axes, "Answering less, and better", caption) if reached else None


def _breakdown(contest: Contest, groups: Any, by: str, label: str) -> Plot | None:
    frame = pd.DataFrame({entrant.name: entrant.f1.mean(axis=0) for entrant in contest.entrants})
    grouped = frame.groupby(groups, observed=True)
    if len(grouped.size()) < 2:
        return None
    means, axes = grouped.mean(), new_axes(label, "F1")
    width = 0.8 / len(contest.entrants)
    for i, name in enumerate(frame):
        axes.bar(np.arange(len(means)) - 0.4 + (i + 0.5) * width, means[name], width, label=str(name))
    axes.set_xticks(range(len(means)), [f"{group}\n({count})" for group, count in grouped.size().items()])
    return finish(axes, f"F1 by {by}", "The number of questions is in brackets; small groups are noisy.")


def _gate(name: str, result: Mapping[str, Any]) -> Plot | None:
    if not (weights := {own: scores["gate"] for own, scores in result["sets"].items() if "gate" in scores}):
        return None
    axes, left = new_axes("mean weight", "set"), np.zeros(len(weights))
    for k, shares in enumerate(np.array(list(weights.values())).T):
        experts = result["settings"]["experts"]
        axes.barh(list(weights), shares, left=left, label=experts[k] if experts else f"expert {k + 1}")
        left += shares
    return finish(axes, f"The gate of {name}", "How much it trusts each expert, on each set.")
