"""The report's plots. Each is None where the study has nothing to show in it."""

import base64
import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qa.evaluate.calibration import trades
from qa.evaluate.report.collect import Contest
from qa.evaluate.report.tables import ALL, Row

STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "qa",
}
COLOURS = [colour for shade in (0, 1) for colour in matplotlib.color_sequences["tab20"][shade::2]]
VERDICT_COLOURS = {"better": "#1a7f37", "worse": "#c62828"}
QUESTION_WORDS = ("what", "which", "who", "when", "where", "why", "how")
Histories = Mapping[str, Mapping[str, Any]]


class Plot(NamedTuple):
    title: str
    caption: str
    source: str  # A data: address.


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
            _breakdown(contest, pd.Categorical(kinds, [*QUESTION_WORDS, "other"]), "question word", ""),
            *(_gate(entrant.name, entrant.result) for entrant in contest.entrants),
        ]
    return [plot for plot in plots if plot]


def training_plots(histories: Histories) -> list[Plot]:
    with matplotlib.rc_context(STYLE):
        plots = [
            _curves(histories, "curve", "loss", "Training loss", "The answer loss, averaged between points."),
            _curves(histories, "evaluations", "val_f1", "Validation F1", "The checkpoint with the best one is kept."),
            _curves(
                histories,
                "curve",
                "discriminator_accuracy",
                "The discriminator's accuracy",
                "How often it names a window's domain. It falls as the encoder learns to hide the domain.",
            ),
            _cross_validation(histories),
        ]
    return [plot for plot in plots if plot]


def stage_graph(stages: Mapping[str, Mapping[str, list[str]]]) -> Plot:
    depth: dict[str, int] = {}

    def place(rule: str) -> int:
        return depth.setdefault(rule, max((place(up) + 1 for up in stages[rule]["after"] if up != rule), default=0))

    rows = [[rule for rule in stages if place(rule) == level] for level in range(max(map(place, stages)) + 1)]
    spot = {rule: ((i + 1) / (len(row) + 1), -level) for level, row in enumerate(rows) for i, rule in enumerate(row)}
    with matplotlib.rc_context(STYLE):
        axes = _axes("", "", height=0.5 * len(rows))
        axes.set(xlim=(0, 1), ylim=(0.5 - len(rows), 0.5))
        axes.set_axis_off()
        for rule, stage in stages.items():
            for up in (up for up in stage["after"] if up != rule):
                bend = 0 if depth[rule] - depth[up] == 1 else 0.45 if spot[up][0] <= 0.5 else -0.45
                arrow = {"arrowstyle": "->", "color": "#999", "shrinkA": 9, "shrinkB": 9}
                axes.annotate("", spot[rule], spot[up], arrowprops=arrow | {"connectionstyle": f"arc3,rad={bend}"})
            box = {"boxstyle": "round", "fc": "#eef3fb", "ec": "#7a93b8"}
            axes.text(*spot[rule], f"{rule} × {len(stage['jobs'])}", ha="center", va="center", bbox=box, zorder=5)
        return _finish(axes, "The workflow", "Each stage with its number of jobs. Arrows follow the files.")


def _differences(rows: Sequence[Row]) -> Plot | None:
    if not rows:
        return None
    axes = _axes(f"F1 minus that of {rows[0]['against']}", "", height=max(2.0, 0.9 + 0.3 * len(rows)))
    axes.axvline(0, color="#888", linewidth=1)
    for y, row in enumerate(rows):
        colour = VERDICT_COLOURS.get(row["verdict"], "#555")
        axes.plot([row["f1_difference_low"], row["f1_difference_high"]], [y, y], color=colour)
        axes.plot(row["f1_difference"], y, "o", color=colour)
    axes.set_yticks(range(len(rows)), [row["experiment"] for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    return _finish(axes, "Differences", "An interval that crosses zero is too close to call.")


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
    axes = _axes("lambda", "F1")
    for family in families.values():
        weights, rows = zip(*sorted(family, key=lambda pair: pair[0]), strict=True)
        reach = [[row["f1"] - row["f1_low"] for row in rows], [row["f1_high"] - row["f1"] for row in rows]]
        axes.errorbar(weights, [row["f1"] for row in rows], reach, marker="o", label=family[0][1]["experiment"])
    axes.set_xscale("symlog", linthresh=1e-4)
    return _finish(axes, "F1 against the adversary's weight", "With 95% intervals.")


def _calibration(contest: Contest) -> Plot:
    axes = _axes("the model's probability for its answer", "exact match")
    axes.plot([0, 1], [0, 100], color="#aaa", linestyle=":")
    for entrant in contest.entrants:
        scores = entrant.answers["score"].to_numpy()
        bins = np.array_split(np.argsort(scores), int(np.clip(len(scores) // 30, 1, 10)))
        points = [(scores[rows].mean(), entrant.exact_match[0, rows].mean()) for rows in bins]
        axes.plot(*zip(*points, strict=True), marker=".", label=entrant.name)
    return _finish(axes, "Calibration", "Questions in groups of equal size. Below the dotted line is overconfident.")


def _trade(contest: Contest) -> Plot | None:
    axes = _axes("questions answered, %", "exact match of the answers given")
    for entrant in contest.entrants:
        given = (entrant.answers["text"] != "").to_numpy()
        if found := trades(entrant.answers["score"].to_numpy()[given], entrant.exact_match[0, given], len(given)):
            axes.plot([100 * own.answered for own in found], [own.accuracy for own in found], label=entrant.name)
    axes.set(xlim=(0, 100), ylim=(0, 102))
    caption = "Precision against coverage, when only the surest answers are given. --min-accuracy picks a point."
    return _finish(axes, "Answering less, and better", caption) if axes.lines else None


def _breakdown(contest: Contest, groups: Any, by: str, label: str) -> Plot:
    frame = pd.DataFrame({entrant.name: entrant.f1.mean(axis=0) for entrant in contest.entrants})
    grouped = frame.groupby(groups, observed=True)
    means, axes = grouped.mean(), _axes(label, "F1")
    width = 0.8 / len(contest.entrants)
    for i, name in enumerate(frame):
        axes.bar(np.arange(len(means)) - 0.4 + (i + 0.5) * width, means[name], width, label=str(name))
    axes.set_xticks(range(len(means)), [f"{group}\n({count})" for group, count in grouped.size().items()])
    return _finish(axes, f"F1 by {by}", "The number of questions is in brackets; small groups are noisy.")


def _gate(name: str, result: Mapping[str, Any]) -> Plot | None:
    if not (weights := {own: scores["gate"] for own, scores in result["sets"].items() if "gate" in scores}):
        return None
    axes, left = _axes("mean weight", ""), np.zeros(len(weights))
    for k, shares in enumerate(np.array(list(weights.values())).T):
        experts = result["settings"]["experts"]
        axes.barh(list(weights), shares, left=left, label=experts[k] if experts else f"expert {k + 1}")
        left += shares
    return _finish(axes, f"The gate of {name}", "How much it trusts each expert, on each set.")


def _curves(histories: Histories, part: str, key: str, title: str, caption: str) -> Plot | None:
    axes = _axes("step", "")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for colour, (name, history) in zip(cycle(COLOURS), histories.items()):
        if points := [(point["step"], point[key]) for point in history.get(part, []) if key in point]:
            axes.plot(
                *zip(*points, strict=True),
                marker="o" if len(points) < 20 else "",
                linewidth=1,
                color=colour,
                label=name,
            )
    return _finish(axes, title, caption) if axes.lines else None


def _cross_validation(histories: Histories) -> Plot | None:
    axes = _axes("share of the full run", "held-out F1")
    for name, history in histories.items():
        if found := history.get("cross_validation"):
            axes.plot(found["shares"], found["f1"], marker="o", label=f"{name}: kept {found['chosen']:.0%}")
    caption = "On training questions that each fold did not see. At 0, the starting model is kept."
    return _finish(axes, "How long to train", caption) if axes.lines else None


def _axes(x: str, y: str, height: float = 3.2) -> Axes:
    axes = Figure((5, height), layout="constrained").subplots()
    axes.set(xlabel=x, ylabel=y)
    axes.set_prop_cycle(color=COLOURS)
    return axes


def _finish(axes: Axes, title: str, caption: str) -> Plot:
    figure: Any = axes.figure
    if labels := axes.get_legend_handles_labels()[1]:
        columns = max(1, min(4, 60 // (max(map(len, labels)) + 6)))
        figure.set_figheight(figure.get_figheight() + 0.18 * (len(labels) // columns))
        figure.legend(loc="outside lower center", ncols=columns, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(title, caption, "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())
