import logging
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from qa.commands.output import print_json
from qa.data.read import Use, read_examples
from qa.hardware import collect_less, keep_freed_memory
from qa.progress import counting

if TYPE_CHECKING:
    from qa.reader import Reader

log = logging.getLogger(__name__)


def load_reader(arguments: Namespace) -> Reader:
    keep_freed_memory()
    collect_less()
    # Imported last, so that a bad file is refused before torch loads.
    from qa.reader import Reader

    names = ("decode", "allow_null", "threshold", "max_answer_tokens", "precision", "revision")
    return Reader.load(arguments.model, **{name: getattr(arguments, name) for name in names})


def run(arguments: Namespace) -> None:
    examples = read_examples(arguments.file, Use.ASK)
    reader = load_reader(arguments)
    stream = reader.stream(((example.question, example.context) for example in examples), arguments.top_k)
    pairs = list(zip(examples, counting(stream, "answering", len(examples), "questions"), strict=True))
    if cut := reader.cutter.counts["questions cut short"]:
        log.warning("%d questions were cut to their first %d tokens.", cut, reader.cutter.settings.question_length)
    if arguments.details or arguments.top_k > 1:
        print_json({e.id: {"question": e.question, "answers": list(map(asdict, answers))} for e, answers in pairs})
    else:
        print_json({example.id: answers[0].text for example, answers in pairs})
