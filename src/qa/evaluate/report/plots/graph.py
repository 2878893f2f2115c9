"""The workflow's stages, drawn one to a row so that no two boxes can meet."""

from collections.abc import Mapping
from graphlib import TopologicalSorter

import matplotlib

from qa.evaluate.report.plots.canvas import STYLE, Plot, finish, new_axes


def stage_graph(stages: Mapping[str, Mapping[str, list[str]]]) -> Plot:
    after = {rule: [up for up in stage["after"] if up != rule] for rule, stage in stages.items()}
    rows = {rule: row for row, rule in enumerate(TopologicalSorter(after).static_order())}
    ancestors: dict[str, set[str]] = {}
    with matplotlib.rc_context(STYLE):
        axes = new_axes("", "", height=0.4 * len(rows))
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
        axes.set_axis_off()
        for rule, row in rows.items():
            axes.barh(row, 0.4, 0.56, left=0.2, color="#eef3fb", edgecolor="#7a93b8")
            axes.text(0.4, row, f"{rule} × {len(stages[rule]['jobs'])}", ha="center", va="center")
            implied = {own for up in after[rule] for own in ancestors[up]}
            ancestors[rule] = implied | set(after[rule])
            for start in (rows[up] for up in after[rule] if up not in implied):
                x, edge, bend = (0.4, 0.28, 0) if row - start == 1 else (0.6, 0, -0.6)
                arrow = {"arrowstyle": "->", "color": "#777", "shrinkA": 0, "shrinkB": 0}
                arrow["connectionstyle"] = f"arc3,rad={bend}"
                axes.annotate("", (x, row - edge), (x, start + edge), arrowprops=arrow)
        return finish(axes, "The workflow", "Each stage with its number of jobs. Arrows show what must come first.")
