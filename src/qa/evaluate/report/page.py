"""Put the report together: one page that needs no network, and its tables as CSV and Markdown."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qa.data.predictions import csv_text
from qa.evaluate.report import tables
from qa.evaluate.report.advice import advise, decoder_notes, to_settle
from qa.evaluate.report.collect import Contest, Paraphrased, collect
from qa.evaluate.report.describe import Facts, describe, listed
from qa.evaluate.report.examples import paraphrase_pairs, question_cards, refused_trips
from qa.evaluate.report.plots.contest import contest_plots
from qa.evaluate.report.plots.graph import stage_graph
from qa.evaluate.report.plots.training import training_plots
from qa.evaluate.report.published import published_rows
from qa.files import read_json

TEMPLATES = Path(__file__).with_name("templates")
SECTION_TABLES = ("scores", "differences", "scores_without_repeats", "differences_without_repeats", "published")


def write_report(recipe: dict[str, Any], page: Path, folder: Path) -> None:
    facts = {own["name"]: Facts(**own) for own in recipe["experiments"]}
    contests, unlabelled = collect(recipe["entries"])
    sections = [_section(contest, facts) for contest in contests]
    paraphrased = [Paraphrased(*part) for part in recipe["paraphrased"]]
    histories = {Path(path).name: read_json(Path(path, "training.json")) for path, _ in recipe["trained"]}
    # A result's figures are over all seeds, and so replace the first seed's.
    records = [*histories.items(), *((own.name, own.result) for contest in contests for own in contest.entrants)]
    probed = {name: found for name, own in records if (found := own.get("domain_accuracy"))}
    named = {key: [row for own in sections for row in own[key]] for key in SECTION_TABLES} | {
        "adversary": tables.adversary_rows(probed),
        "paraphrases": tables.paraphrase_rows(paraphrased),
        "stages": tables.stage_rows(recipe["stages"]),
    }

    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in named.items():
        if rows:
            (folder / f"{name}.csv").write_bytes(csv_text(tables.cells(rows)).encode())
            (folder / f"{name}.md").write_text(tables.markdown(rows), encoding="utf-8")

    # The first section that has an experiment speaks for it.
    advice, scored = [], set[str]()
    for section, contest in zip(sections, contests, strict=True):
        if names := {entrant.name for entrant in contest.entrants} - scored:
            advice.append((section, advise(contest, section["fair_differences"], facts)))
            scored |= names
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "listed": listed,
        "count": "{:,}".format,
        "cells": tables.cells,
        "to_settle": to_settle,
    }
    html = environment.get_template("page.html").render(
        advice=advice,
        descriptions=describe(list(facts.values())),
        unscored=[own for name, own in facts.items() if name not in scored],
        splits=recipe["splits"],
        sections=sections,
        unlabelled=unlabelled,
        all_sets=tables.ALL,
        tables=named,
        training=training_plots(histories, {Path(path).name: sets for path, sets in recipe["trained"]}),
        graph=stage_graph(recipe["stages"]),
        totals=tables.paraphrase_totals(named["paraphrases"]),
        pairs=paraphrase_pairs(paraphrased),
        refused=refused_trips(paraphrased),
    )
    page.write_text(html, encoding="utf-8")


def _section(contest: Contest, facts: Mapping[str, Facts]) -> dict[str, Any]:
    whole = tables.score_rows(contest), tables.difference_rows(contest)
    fair, is_cut = contest.fair, contest.fair is not contest
    scores, differences = (tables.score_rows(fair), tables.difference_rows(fair)) if is_cut else whole
    kind = "Test" if contest.split == "test" else "Validation"
    return {
        "contest": contest,
        "kind": "Cross-validation" if contest.folded == contest.set_names else kind,
        "passages": len({example.context for example in contest.examples}),
        "scores": whole[0],
        "differences": whole[1],
        "fair_scores": scores,
        "fair_differences": differences,
        "scores_without_repeats": scores if is_cut else [],
        "differences_without_repeats": differences if is_cut else [],
        "decoder_notes": decoder_notes(contest, facts),
        "published": published_rows(contest),
        "one_seed": all(len(entrant.f1) == 1 for entrant in contest.entrants),
        "plots": contest_plots(fair, scores, differences),
        "browser": question_cards(contest),
    }
