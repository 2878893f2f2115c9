"""Turn a file's records into checked examples."""

import hashlib
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from qa.data.example import UNPLACED, Example, Span
from qa.data.faults import naming
from qa.data.formats import read_records
from qa.data.formats.records import Record
from qa.errors import UserError, quote
from qa.files import PathLike

MAX_PASSAGE_CHARACTERS = 5_000_000
MAX_QUESTION_CHARACTERS = 100_000
PROBLEMS_SHOWN = 5
_SURROGATE = re.compile("[\ud800-\udfff]")
_YES = {"true", "yes", "y", "1", "1.0", "x"}
_NO = {"false", "no", "n", "0", "0.0", ""}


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
class Reading:
    path: Path
    examples: list[Example] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)

    def require(self, use: Use) -> list[Example]:
        """Return the examples, unless something would spoil this use of them."""
        if faults := [f"{self.path}, {p.place}: {p.cause}" for p in self.problems if p.spoils <= use]:
            more = len(faults) - PROBLEMS_SHOWN
            hint = [f"... and {more} more; `qa check` lists them all."] if more > 0 else []
            raise UserError("\n".join(faults[:PROBLEMS_SHOWN] + hint))
        return self.examples


def read_examples(path: PathLike, use: Use) -> list[Example]:
    return read_file(path).require(use)


def read_file(path: PathLike) -> Reading:
    """Read all that can be read, and list what is wrong. Only an unreadable file raises."""
    reading = Reading(Path(path))
    places: dict[str, str] = {}
    blanks, labelled = [], False
    with naming(reading.path):
        for record in read_records(reading.path):
            try:
                example = _example(record, places, reading)
            except UserError as error:
                reading.problems.append(Problem(record.place, str(error), Use.ASK))
                continue
            reading.examples.append(example)
            labelled |= example.labelled
            if not example.labelled and not record.blank_is_null:
                blanks.append(record.place)
        if not reading.examples and not reading.problems:
            raise UserError("the file holds no questions.")
    if labelled:
        reading.examples = [example._replace(labelled=True) for example in reading.examples]
        cause = "the answer is blank. Fill it in, or write true in a column 'is_impossible'."
        reading.problems += [Problem(place, cause, Use.SCORE) for place in blanks]
    return reading


def check_texts(question: str, context: str) -> None:
    for name, text, limit in (
        ("question", question, MAX_QUESTION_CHARACTERS),
        ("context", context, MAX_PASSAGE_CHARACTERS),
    ):
        if not text or text.isspace():
            raise UserError(f"the {name} is missing or blank.")
        if len(text) > limit:
            raise UserError(f"the {name} has {len(text):,} characters; the limit is {limit:,}.")


def _example(record: Record, places: dict[str, str], reading: Reading) -> Example:
    question, written = _text(record.question, "question").strip(), _text(record.context, "context")
    check_texts(question, written)
    question, context = (_plain(text, record) for text in (question, written))
    identifier = _text(record.id, "id").strip() or _made_id(question, context, places)
    if identifier in places:
        raise UserError(f"the id {quote(identifier)} is also that of {places[identifier]}.")
    places[identifier] = record.place
    example = Example(identifier, question, context, title=_title(record.title))
    try:
        return _with_answers(example, record, written, reading)
    except UserError as error:
        reading.problems.append(Problem(record.place, str(error), Use.SCORE))
        return example._replace(labelled=True)


def _with_answers(example: Example, record: Record, written: str, reading: Reading) -> Example:
    given = [(text, start) for value, start in record.answers if (text := _text(value, "answer")).strip()]
    flag = _text(record.impossible, "is_impossible").strip().lower()
    if flag not in _YES | _NO:
        raise UserError(f"is_impossible is {quote(flag)}; write true or false.")
    if flag in _YES and given:
        raise UserError(f"is_impossible is true, yet the answer is {quote(given[0][0])}.")
    spans = []
    for text, start in dict.fromkeys((text, _text(start, "answer_start").strip()) for text, start in given):
        try:
            spans.append(_place(_plain(text, record), start, written, example.context, reading.notes))
        except UserError as error:
            reading.problems.append(Problem(record.place, str(error), Use.TRAIN))
            spans.append(Span(text, UNPLACED))
    listed = [_text(value, "answer") for value in record.references or [text for text, _ in given]]
    references = tuple(dict.fromkeys(_plain(text, record).strip() for text in listed))
    return example._replace(answers=tuple(spans), references=references, labelled=bool(given) or flag in _YES)


def _place(text: str, offset: str, written: str, context: str, notes: Counter[str]) -> Span:
    """Locate an answer. `written` is the context before its line ends were unified."""
    answer = text.strip()
    if offset.lower() in ("", "-1", "nan"):
        return _find(answer, context, notes)
    given = _whole_number(offset)
    # It may count from before or after the spaces that pad either cell, and CRLF as one character or two.
    padding, indent = (len(own) - len(own.lstrip()) for own in (text, context))
    line_ends = written.count("\r\n", 0, given) if len(written) != len(context) else 0
    for start in (given + padding, given, given + padding - line_ends, given + indent):
        found = context[start : start + len(answer)]
        if found.lower().replace("\u00a0", " ") == answer.lower().replace("\u00a0", " "):
            notes["answers that differ from their passage in letter case or spacing"] += found != answer
            return Span(found, start)
    where = context.find(answer)
    hint = f"It is at {where}, counting characters from 0." if where >= 0 else "It is nowhere in the passage."
    raise UserError(
        f"answer_start {given} points to {quote(context[given : given + len(answer)])}, "
        f"not to the answer {quote(answer)}. {hint}"
    )


def _whole_number(offset: str) -> int:
    """Spreadsheets also write 1234 as 1234.0, 1,234 or 1.234E+03."""
    grouped = re.fullmatch(r"\d{1,3}([,' \u00a0\u202f]\d{3})+(\.0+)?", offset)
    with suppress(ValueError):
        number = float(re.sub(r"[^\d.]", "", offset) if grouped else offset.replace(",", "."))
        if number >= 0 and number.is_integer():
            return int(number)
    raise UserError(f"answer_start is {quote(offset)}, which is not a whole number from 0 up.")


def _find(answer: str, context: str, notes: Counter[str]) -> Span:
    """Take the first occurrence, preferring whole words: 'art' should not label 'start'."""
    length = len(answer)
    starts, at = [], context.find(answer)
    while at >= 0:
        starts.append((at, at + length))
        at = context.find(answer, at + 1)
    if not starts:
        loose = re.compile(r"\s+".join(map(re.escape, answer.split())), re.IGNORECASE)
        if not (starts := [match.span() for match in loose.finditer(context)]):
            raise UserError(f"the answer {quote(answer)} is not in the passage. Copy it from there exactly.")
        notes["answers that differ from their passage in letter case or spacing"] += 1
    words = [(s, e) for s, e in starts if not (context[s - 1 : s].isalnum() or context[e : e + 1].isalnum())]
    notes["answers whose missing offset was found"] += 1
    notes["answers with no offset that occur several times (the first is used)"] += len(words or starts) > 1
    start, end = (words or starts)[0]
    return Span(context[start:end], start)


def _text(value: Any, name: str) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise UserError(f"the {name} holds half of a surrogate pair, which is not valid Unicode.")
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float):
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    hint = "" if isinstance(value, list | dict) else " Format the column as text, and type it again."
    raise UserError(f"the {name} is stored as a {type(value).__name__}, not as text.{hint}")


def _plain(text: str, record: Record) -> str:
    """Saving and pasting put CRLF and no-break spaces into cells. JSON and Parquet are taken to the letter."""
    return text.replace("\r\n", "\n").replace("\u00a0", " ") if record.from_sheet else text


def _title(value: Any) -> str:
    # Only used to split by article, so a damaged one is no reason to refuse the file.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _made_id(question: str, context: str, taken: dict[str, str]) -> str:
    """Made from the content, so it survives sorting and saving in another format."""
    name = hashlib.sha256(" ".join(f"{question} \0 {context}".split()).encode()).hexdigest()[:12]
    made, copies = f"q{name}", 1
    while made in taken:
        made = f"q{name}-{(copies := copies + 1)}"
    return made
