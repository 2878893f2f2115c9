"""Answer one question from files and folders of text, Markdown, HTML, PDF and Word."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from qa.cli.options import add_model_arguments, add_search_arguments, add_top_k, load_reader
from qa.cli.output import one_line, print_json, print_line
from qa.errors import UserError
lazy from qa.data.documents import Document
lazy from qa.files import decode
lazy from qa.inference.excerpts import Found
lazy from qa.search.documents import Documents
lazy from qa.search.files import read_files

STDIN = "-"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("question")
    add_search_arguments(parser, f"files and folders, or {STDIN} for text on standard input")
    parser.add_argument("--json", action="store_true", help="print JSON, with offsets")
    add_top_k(parser)
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    if not arguments.question.strip():
        raise UserError("the question is missing or blank.")
    read, skipped = read_files(path for path in arguments.paths if path != STDIN)
    if STDIN in arguments.paths:
        read.append(Document(Path(STDIN), decode(sys.stdin.buffer.read(), "standard input")))
    documents = Documents(read)
    answers = load_reader(arguments).search(arguments.question, documents, arguments.top_k, passages=arguments.passages)
    if arguments.json:
        print_json({"question": arguments.question, "answers": list(map(asdict, answers)), "skipped": skipped})
    else:
        for answer in answers:
            _show(answer)


def _show(answer: Found) -> None:
    print_line(f"{one_line(answer.text) or 'No answer.'}  (probability {answer.score:.2f})")
    if answer.text:
        start, end = answer.start - answer.sentence_start, answer.end - answer.sentence_start
        print_line("  " + one_line(f"{answer.sentence[:start]}[{answer.text}]{answer.sentence[end:]}"))
    if answer.document and answer.document != STDIN:
        print_line("  " + one_line(answer.document) + (f", page {answer.page}" if answer.page else ""))
