"""JSON, whole or a value a line."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from qa.data.formats import mrqa, squad
from qa.data.formats.records import File, Records
from qa.data.formats.rows import named, row_records
from qa.errors import UserError

SHAPES = (mrqa, squad)  # The first that `fits` an object reads it. Any other object is a row.


def records(lines: Iterator[str]) -> Records:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line and not line.isspace())
    number, first = next(filled, (0, "[]"))
    try:
        value = json.loads(first)
    except json.JSONDecodeError:
        value = parse_json("\n".join(chain([first], lines)), number)
    rest = ((number, parse_json(line, number)) for number, line in filled)
    for line_number, item in chain([(number, value)], rest):
        yield from _value(item, f"line {line_number}")


def streamed(file: File) -> Iterator[str]:
    for number, line in enumerate(file, 1):
        try:
            yield line.decode().removeprefix("\ufeff").removesuffix("\n")
        except UnicodeDecodeError:
            raise UserError(f"line {number}: not UTF-8, as JSON of this size must be. Save it as UTF-8.") from None


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"line {line}, column {error.colno}: not valid JSON ({error.msg}).") from None


def _value(value: Any, place: str) -> Records:
    if isinstance(value, list):
        for index, item in enumerate(value, 1):
            yield from _value(item, f"record {index}")
    elif not isinstance(value, dict):
        raise UserError(f"{place}: expected an object with 'question' and 'context'.")
    elif shape := next((shape for shape in SHAPES if shape.fits(value)), None):
        yield from shape.records(value, place)
    elif isinstance(data := value.get("data"), list):
        yield from _value(data, place)
    else:
        yield from row_records(named(value.items(), place), place)
