"""Ask each of a list of questions of each document, and write a spreadsheet to review."""

import logging
from argparse import ArgumentParser, Namespace
from itertools import product
from pathlib import Path

from qa.cli.options import add_model_arguments, add_search_arguments, load_reader
from qa.errors import UserError
lazy from qa.data.faults import naming
lazy from qa.data.formats.columns import column_name
lazy from qa.data.formats.tables import text_rows
lazy from qa.files import read_text
lazy from qa.progress import counting
lazy from qa.search.documents import Documents, require_text
lazy from qa.search.files import read_files
lazy from qa.search.sheet import require_replaceable, write_answers

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("questions", type=Path, help="a text file with a question on each line, or a CSV")
    add_search_arguments(parser, "files and folders")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="SHEET", help="an .xlsx or .csv file")
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    require_replaceable(arguments.output)
    questions = _questions(arguments.questions)
    documents = require_text(read_files(arguments.paths, but=(arguments.questions, arguments.output))[0])
    # An index for each, so that a document's answers do not depend on which others are there.
    alone = (Documents([document]) for document in documents)
    pairs = ((question, own) for own in alone for question in questions)
    answers = load_reader(arguments).search_each(pairs, passages=arguments.passages)
    counted = counting(answers, "answering", len(documents) * len(questions), "questions")
    rows = [
        (document.path, question, own[0])
        for (document, question), own in zip(product(documents, questions), counted, strict=True)
    ]
    write_answers(rows, arguments.output)
    answered = sum(bool(answer.text) for *_, answer in rows)
    log.info("Wrote %s: %d of its %d rows have an answer.", arguments.output, answered, len(rows))


def _questions(path: Path) -> list[str]:
    lines = (text := read_text(path)).splitlines()
    if path.suffix.lower() in (".csv", ".tsv"):
        with naming(path):
            rows = text_rows(text, ["question"])
        lines = [cell for _, cells in rows for name, cell in cells if column_name(name) == "question"]
    if not (questions := list(dict.fromkeys(line.strip() for line in lines if line.strip()))):
        raise UserError(f"{path} has no questions. Put one on each line.")
    return questions
