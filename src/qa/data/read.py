"""Turn a file's records into checked examples."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from qa.data.example import UNPLACED, Example, Span
from qa.data.faults import naming
from qa.data.formats import Source, may_have_column, read_records
from qa.data.formats.records import Record
from qa.data.formats.review import CORRECTED
from qa.data.passages import Passages
from qa.data.place import confirm, differs_only_in_case, find
from qa.data.spare import SpareColumns
from qa.data.values import NO, YES, Shown, as_text, filled, whole_number
from qa.errors import UserError, quote
from qa.files import PathLike

MAX_PASSAGE_CHARACTERS = 5_000_000
MAX_QUESTION_CHARACTERS = 100_000
PROBLEMS_SHOWN = 5
LEFT_OUT = " (left out)"

log = logging.getLogger(__name__)


class Use(IntEnum):
    """What a file is read for. Each needs all that the one before needs."""

    ASK = 0
    SCORE = 1
    TRAIN = 2


class Problem(NamedTuple):
    place: str
    cause: str
    spoils: Use


@dataclass
class Reading(Source):
    examples: list[Example] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    documents: list[Path] = field(default_factory=list)  # The files that a sheet names, and that were read.
    places: dict[str, str] = field(default_factory=dict)  # Where in the file each id is.

    def require(self, use: Use) -> list[Example]:
        """Return the examples, unless something would spoil this use of them."""
        if faults := [f"{self.path}, {p.place}: {p.cause}" for p in self.problems if p.spoils <= use]:
            more = len(faults) - PROBLEMS_SHOWN
            hint = [f"... and {more} more; `qa check` lists them all."] if more > 0 else []
            raise UserError("\n".join(faults[:PROBLEMS_SHOWN] + hint))
        return self.examples


def read_examples(path: PathLike, use: Use) -> list[Example]:
    reading = read_file(path)
    examples = reading.require(use)
    for what, count in reading.notes.items():
        if what.endswith(LEFT_OUT):
            log.warning("%s: %d %s.", path, count, what)
    return examples


def read_file(path: PathLike) -> Reading:
    """Read all that can be read, and list what is wrong. Only an unreadable file raises."""
    reading = Reading(Path(path))
    passages, spare, copies = Passages(reading.path), SpareColumns(), Counter[str]()
    blanks, labelled = [], False
    with naming(reading.path):
        for record in _usable(reading):
            try:
                example = _example(record, passages.of(record), copies, reading)
            except UserError as error:
                reading.problems.append(Problem(record.place, str(error), Use.ASK))
                continue
            reading.examples.append(example._replace(corrected=True) if CORRECTED in record.notes else example)
            labelled |= example.labelled
            if not example.labelled and not record.blank_is_null:
                blanks.append(record.place)
                spare.add(record.spare or {}, example.context)
        if not reading.examples and not reading.problems:
            raise UserError("the file holds no questions.")
    reading.documents = list(passages.texts)
    if labelled:
        reading.examples = [e if e.labelled else e._replace(labelled=True) for e in reading.examples]
        cause = "the answer is blank. Fill it in, or write true in a column 'is_impossible'."
        reading.problems += [Problem(place, cause, Use.SCORE) for place in blanks]
    else:
        cause = "it seems to hold answers. Name it 'answer' if it does, and remove it if not."
        reading.problems += [Problem(f"column {quote(name)}", cause, Use.SCORE) for name in spare.suspects()]
    return reading


def referenced_documents(path: PathLike) -> list[Path]:
    """The files that `read_file` would open, without opening them. Faults are left for it to report."""
    passages, found = Passages(path := Path(path)), {}
    with suppress(UserError), naming(path):
        for record in read_records(Source(path)) if may_have_column(path, "document") else ():
            if filled(record.document) and not record.left_out:
                with suppress(UserError):
                    found[passages.locate(record)] = True
    return list(found)


def check_texts(question: str, context: str) -> None:
    for name, text, limit in (
        ("question", question, MAX_QUESTION_CHARACTERS),
        ("context", context, MAX_PASSAGE_CHARACTERS),
    ):
        if not text or text.isspace():
            raise UserError(f"the {name} is missing or blank.")
        if len(text) > limit:
            raise UserError(f"the {name} has {len(text):,} characters; the limit is {limit:,}.")


def _usable(reading: Reading) -> Iterator[Record]:
    """Leave out, and count, what nobody has labelled. An export with no label at all is a list of questions."""
    left_out, any_used = [], False
    for record in read_records(reading):
        if record.left_out:
            left_out.append(record)
            continue
        any_used = True
        for note in record.notes:
            reading.notes[note] += 1
        yield record
    if not any_used and all(record.one_annotator for record in left_out):
        yield from left_out
        return
    reading.notes.update(record.left_out + LEFT_OUT for record in left_out)
    if not any_used:
        cause = "none is a label yet. Write yes under 'reviewed', or the right answer under 'correction'."
        reading.problems.append(Problem("every row", cause, Use.ASK))


def _example(record: Record, written: str, copies: Counter[str], reading: Reading) -> Example:
    question, named = as_text(record.question, "question").strip(), filled(record.document)
    check_texts(question, written)
    question, context = _plain(question, record), written if named else _plain(written, record)
    identifier = (record.id.plain if isinstance(record.id, Shown) else as_text(record.id, "id")).strip()
    identifier = identifier or _made_id(question, context, copies, reading.places)
    if identifier in reading.places:
        raise UserError(f"the id {quote(identifier)} is also that of {reading.places[identifier]}.")
    reading.places[identifier] = record.place
    title = _title(record.title) or (str(record.document).strip() if named else "")
    try:
        return Example(identifier, question, context, *_answers(record, written, context, reading), title)
    except UserError as error:
        reading.problems.append(Problem(record.place, str(error), Use.SCORE))
        return Example(identifier, question, context, labelled=True, title=title)


def _answers(
    record: Record, written: str, context: str, reading: Reading
) -> tuple[tuple[Span, ...], tuple[str, ...], bool]:
    """A record's spans and references, and whether it is labelled."""
    if record.fault:
        raise UserError(record.fault)
    given = {
        (_plain(text, record), as_text(start, "answer_start").strip()): value
        for value, start in record.answers
        if (text := as_text(value, "answer")).strip()
    }
    flag = as_text(record.impossible, "is_impossible").strip().lower()
    if flag not in YES and flag not in NO:
        raise UserError(f"is_impossible is {quote(flag)}; write true or false.")
    if flag in YES and given:
        raise UserError(f"is_impossible is true, yet the answer is {quote(next(iter(given))[0])}.")
    spans, texts = [], []
    for (text, offset), value in given.items():
        others = value.others if isinstance(value, Shown) else ()
        try:
            if offset.lower() in ("", "-1", "nan"):
                span = find(text.strip(), context, reading.notes, others)
            elif record.rough_offsets:
                span = find(text.strip(), context, reading.notes, others, near=whole_number(offset))
            else:
                span = confirm(text, whole_number(offset), context, reading.notes, written, others)
        except UserError as error:
            reading.problems.append(Problem(record.place, str(error), Use.TRAIN))
            span = Span(text, UNPLACED)
        spans.append(span)
        # A model can only give the passage's spelling, so that is what it is scored against.
        texts.append(text if span.text == text or differs_only_in_case(span.text, text) else span.text)
    if record.references:
        texts = [as_text(value, "answer") for value in record.references]
    return tuple(spans), tuple(dict.fromkeys(text.strip() for text in texts)), bool(given) or flag in YES


def _plain(text: str, record: Record) -> str:
    """Saving and pasting put CRLF and no-break spaces into cells. JSON and Parquet are taken to the letter."""
    return text.replace("\r\n", "\n").replace("\u00a0", " ") if record.from_sheet else text


def _title(value: Any) -> str:
    # Only used to split by article, so a damaged one is no reason to refuse the file.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _made_id(question: str, context: str, copies: Counter[str], taken: dict[str, str]) -> str:
    """Made from the content, so it survives sorting and saving in another format."""
    name = "q" + hashlib.sha256(" ".join(question.split()).encode() + b" \0 " + _spaced(context)).hexdigest()[:12]
    while True:
        copies[name] += 1
        if (made := name if copies[name] == 1 else f"{name}-{copies[name]}") not in taken:
            return made


@lru_cache(8)
def _spaced(context: str) -> bytes:
    return " ".join(context.split()).encode()
