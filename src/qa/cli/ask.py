"""Answer one question about a text file."""

import sys
from argparse import ArgumentParser, Namespace

from qa.cli.options import add_model_arguments, load_reader
from qa.errors import UserError
lazy from qa.data.example import Example, Span
lazy from qa.data.read import check_texts
lazy from qa.files import decode, read_text
lazy from qa.text.sentences import pieces

AROUND = 200  # The most characters shown on each side of an answer.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("question")
    parser.add_argument("file", help="UTF-8 text, or - for standard input")
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    context = decode(sys.stdin.buffer.read(), "standard input") if arguments.file == "-" else read_text(arguments.file)
    try:
        check_texts(arguments.question, context)
    except UserError as error:
        raise UserError(f"{arguments.file}: {error}") from None
    for answer in load_reader(arguments).answer(arguments.question, context, arguments.top_k):
        if answer.start == answer.end:
            print(f"No answer.  (probability {answer.score:.2f})")
            continue
        sentences = pieces(Example("", "", context, (Span(answer.text, answer.start),)), "en")
        start, end = next((start, end) for start, end in sentences if start <= answer.start < end)
        before, after = context[start : answer.start][-AROUND:], context[answer.end : end][:AROUND]
        print(f"{_one_line(answer.text)}  (probability {answer.score:.2f})")
        print(f"  {_one_line(f'{before}[{answer.text}]{after}')}")


def _one_line(text: str) -> str:
    """With no control characters, which a terminal would obey."""
    return " ".join("".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in text).split())
