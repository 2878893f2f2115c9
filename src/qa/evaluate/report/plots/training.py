"""Plots of how the models were trained."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qa.evaluate.report.describe import listed
from qa.evaluate.report.plots.canvas import COLOURS, STYLE, Plot, finish, new_axes

Histories = Mapping[str, Mapping[str, Any]]


def training_plots(histories: Histories, validated_on: Mapping[str, Sequence[str]]) -> list[Plot]:
    with matplotlib.rc_context(STYLE):
        plots = [
            _loss(histories),
            _validation(histories, validated_on),
            _discriminator(histories),
            _cross_validation(histories),
        ]
    return [plot for plot in plots if plot]


def _loss(histories: Histories) -> Plot | None:
    axes = _curves(histories, "curve", "loss", "answer loss")
    return finish(axes, "Training loss", "Averaged between points. Lower is a closer fit.") if axes.lines else None


def _validation(histories: Histories, validated_on: Mapping[str, Sequence[str]]) -> Plot | None:
    axes = _curves(histories, "evaluations", "val_f1", "validation F1")
    runs: dict[str, list[str]] = {}
    for name in axes.get_legend_handles_labels()[1]:
        runs.setdefault(listed(validated_on[name]), []).append(name)
    sets = "; ".join(f"{listed(own)} on {names}" for names, own in runs.items())
    caption = (
        f"It chooses the checkpoint to keep: {sets}. It is on those sets' validation questions and under the "
        "default decoder, so it need not match the tables."
    )
    return finish(axes, "Validation F1", caption) if axes.lines else None


def _discriminator(histories: Histories) -> Plot | None:
    axes = _curves(histories, "curve", "discriminator_accuracy", "share of domains named right")
    if not axes.lines:
        return None
    for chance in sorted({found["chance"] for own in histories.values() if (found := own.get("domain_accuracy"))}):
        names = [name for name, own in histories.items() if (own.get("domain_accuracy") or {}).get("chance") == chance]
        colour = next((line.get_color() for line in axes.lines if line.get_label() in names), "#888")
        axes.axhline(chance, color=colour, linestyle=":", label=f"chance: {chance:.2f}")
    axes.set_ylim(0, 1.02)
    caption = "How often it names a window's domain. It falls towards chance as the encoder learns to fool it."
    return finish(axes, "The discriminator's accuracy", caption)


def _cross_validation(histories: Histories) -> Plot | None:
    axes = new_axes("share of the full run", "held-out F1")
    for name, history in histories.items():
        if found := history.get("cross_validation"):
            axes.plot(found["shares"], found["f1"], marker="o", label=f"{name}: kept {found['chosen']:.0%}")
    caption = "On training questions that each fold did not see. At 0, the starting model is kept."
    return finish(axes, "How long to train", caption) if axes.lines else None


def _curves(histories: Histories, part: str, key: str, label: str) -> Axes:
    axes = new_axes("step", label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for colour, (name, history) in zip(cycle(COLOURS), histories.items()):
        if points := [(point["step"], point[key]) for point in history.get(part, []) if key in point]:
            marker = "o" if len(points) < 20 else ""
            axes.plot(*zip(*points, strict=True), marker=marker, linewidth=1, color=colour, label=name)
    return axes
