"""Open a file of questions in any supported format, and yield its records."""

import gzip
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, cast

from qa.data.formats import mrqa, parquet, squad, xlsx
from qa.data.formats.records import MAX_FILE_BYTES, REQUIRED, File, Records, flat_record, limit
from qa.data.formats.tables import sheet_records, text_rows
from qa.errors import UserError
from qa.files import decode

CONTAINERS = {b"PAR1": parquet, b"PK\x03\x04": xlsx}  # By a file's first bytes.
SHAPES = (mrqa, squad)  # The first that `fits` a JSON object reads it.


def read_records(path: Path) -> Records:
    """Where the name does not tell the format, the content does: the course's files have no extension."""
    limit(path.stat().st_size)
    with path.open("rb") as file:
        if (magic := file.peek(4)[:4]) in CONTAINERS:
            yield from CONTAINERS[magic].records(file)
        elif magic == b"\xd0\xcf\x11\xe0":
            raise UserError("an old .xls or a password-protected workbook. Save it as .xlsx or CSV.")
        else:
            stream = cast(File, gzip.GzipFile(fileobj=file)) if magic[:2] == b"\x1f\x8b" else file
            yield from _text(_lines(stream, path), Path(path.name.lower().removesuffix(".gz")).suffix)


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"line {line}, column {error.colno}: not valid JSON ({error.msg}).") from None


def _lines(stream: File, path: Path) -> Iterator[tuple[int, str]]:
    size = 0
    for number, line in enumerate(iter(lambda: stream.readline(MAX_FILE_BYTES + 1), b""), 1):
        limit(size := size + len(line))
        yield number, decode(line, path)


def _text(lines: Iterator[tuple[int, str]], suffix: str) -> Records:
    number, first = next(((number, line) for number, line in lines if line.strip()), (0, ""))
    if not first:
        return
    if suffix in (".csv", ".tsv") or not (suffix in (".json", ".jsonl") or first.lstrip().startswith(("{", "["))):
        text = "\n" * (number - 1) + first + "".join(line for _, line in lines)
        yield from sheet_records(text_rows(text, REQUIRED))
        return
    try:
        value = json.loads(first)
    except json.JSONDecodeError:
        value = parse_json(first + "".join(line for _, line in lines), number)
    # JSON lines are streamed: the largest MRQA file is over half a gigabyte unpacked.
    rest = ((number, parse_json(line, number)) for number, line in lines if line.strip())
    for line_number, item in chain([(number, value)], rest):
        yield from _json(item, f"line {line_number}")


def _json(value: Any, place: str) -> Records:
    if isinstance(value, list):
        for index, item in enumerate(value, 1):
            yield from _json(item, f"record {index}")
    elif not isinstance(value, dict):
        raise UserError(f"{place}: expected an object with 'question' and 'context'.")
    elif shape := next((shape for shape in SHAPES if shape.fits(value)), None):
        yield from shape.records(value, place)
    elif isinstance(data := value.get("data"), list):
        yield from _json(data, place)
    else:
        yield flat_record(value.items(), place)
