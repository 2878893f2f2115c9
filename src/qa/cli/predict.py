"""Answer a file of questions; prints JSON from id to text."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from qa.cli.options import FORMATS, add_model_arguments, add_top_k, load_reader
from qa.cli.output import print_json
lazy from qa.data.read import Use, read_examples
lazy from qa.progress import counting

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", help=FORMATS)
    parser.add_argument("--details", action="store_true", help="print each question's answers, offsets and scores")
    add_top_k(parser)
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    examples = read_examples(arguments.file, Use.ASK)
    reader = load_reader(arguments)
    stream = reader.stream(((example.question, example.context) for example in examples), arguments.top_k)
    pairs = list(zip(examples, counting(stream, "answering", len(examples), "questions"), strict=True))
    if cut := reader.cutter.counts["questions cut short"]:
        log.warning("%d questions were cut to their first %d tokens.", cut, reader.cutter.settings.question_length)
    if arguments.min_accuracy:
        log.info("Answered %d of %d questions.", sum(bool(answers[0].text) for _, answers in pairs), len(pairs))
    if arguments.details or arguments.top_k > 1:
        print_json({e.id: {"question": e.question, "answers": list(map(asdict, answers))} for e, answers in pairs})
    else:
        print_json({example.id: answers[0].text for example, answers in pairs})
