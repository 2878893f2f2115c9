"""What every plot shares: its style, its legend and its way into the page."""

import base64
import io
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "qa",
}
COLOURS = [colour for shade in (0, 1) for colour in matplotlib.color_sequences["tab20"][shade::2]]


class Plot(NamedTuple):
    title: str
    caption: str
    source: str  # A data: address.


def new_axes(x: str, y: str, height: float = 3.2) -> Axes:
    axes = Figure((5, height), layout="constrained").subplots()
    axes.set(xlabel=x, ylabel=y)
    axes.set_prop_cycle(color=COLOURS)
    return axes


def finish(axes: Axes, title: str, caption: str) -> Plot:
    figure: Any = axes.figure
    if labels := axes.get_legend_handles_labels()[1]:
        columns = max(1, min(4, 60 // (max(map(len, labels)) + 6)))
        figure.set_figheight(figure.get_figheight() + 0.18 * (len(labels) // columns))
        figure.legend(loc="outside lower center", ncols=columns, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return Plot(title, caption, "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())
