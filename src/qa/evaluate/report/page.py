"""Put the report together: one page that needs no network, and its tables as CSV and Markdown."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qa.data.predictions import csv_text
from qa.evaluate.report import tables
from qa.evaluate.report.collect import Contest, Paraphrased, collect
from qa.evaluate.report.examples import paraphrase_pairs, question_cards
from qa.evaluate.report.plots import contest_plots, stage_graph, training_plots
from qa.evaluate.report.published import published_rows
from qa.files import read_json

TEMPLATES = Path(__file__).with_name("templates")
SECTION_TABLES = ("scores", "differences", "differences_without_repeats", "published")


def write_report(recipe: dict[str, Any], page: Path, folder: Path) -> None:
    contests, unlabelled = collect(recipe["entries"])
    sections = [_section(contest) for contest in contests]
    paraphrased = [Paraphrased(*part) for part in recipe["paraphrased"]]
    histories = {Path(folder).name: read_json(Path(folder, "training.json")) for folder in recipe["trained"]}
    named = {key: [row for own in sections for row in own[key]] for key in SECTION_TABLES}
    named |= {"paraphrases": tables.paraphrase_rows(paraphrased), "stages": tables.stage_rows(recipe["stages"])}

    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in named.items():
        if rows:
            (folder / f"{name}.csv").write_bytes(csv_text(tables.cells(rows)).encode())
            (folder / f"{name}.md").write_text(tables.markdown(rows), encoding="utf-8")
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    html = environment.get_template("page.html").render(
        sections=sections,
        unlabelled=unlabelled,
        all_sets=tables.ALL,
        training=training_plots(histories),
        graph=stage_graph(recipe["stages"]),
        paraphrases=tables.cells(named["paraphrases"]),
        pairs=paraphrase_pairs(paraphrased),
        stages=tables.cells(named["stages"]),
    )
    page.write_text(html, encoding="utf-8")


def _section(contest: Contest) -> dict[str, Any]:
    scores, differences = tables.score_rows(contest), tables.difference_rows(contest)
    published = published_rows(contest)
    return {
        "contest": contest,
        "passages": len(set(contest.passages.tolist())),
        "scores": scores,
        "differences": differences,
        "differences_without_repeats": tables.difference_rows_without_repeats(contest),
        "published": published,
        "published_cells": tables.cells(published),
        "one_seed": all(len(entrant.f1) == 1 for entrant in contest.entrants),
        "plots": contest_plots(contest, scores, differences),
        "browser": question_cards(contest),
    }
