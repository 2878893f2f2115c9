"""Rows of CSV, TSV and xlsx files, as people save them. Every cell stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from qa.data.formats.records import Records, column_name, flat_record
from qa.errors import UserError, quote

Row = tuple[str, list[tuple[Any, Any]]]  # Its place, and its (header, value) pairs.
HEADER_SEARCH_ROWS = 50
SEPARATORS = ",\t;|"


def text_rows(text: str, required: Sequence[str]) -> list[Row]:
    """Find the separator and the header by the `required` column names."""
    csv.field_size_limit(2**31 - 1)
    head = io.StringIO(text[:100_000], newline="").readlines()[:HEADER_SEARCH_ROWS]
    for skipped, line in enumerate(head):
        for separator in SEPARATORS:
            if is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), required):
                body = text[sum(map(len, head[:skipped])) :]
                return _parse(body, separator, skipped + 1, spaced=line.count(f"{separator} ") == line.count(separator))
    raise no_header(required, next((line.strip() for line in head if line.strip()), ""))


def sheet_records(rows: Iterable[Row]) -> Records:
    return (flat_record(cells, place, from_sheet=True) for place, cells in rows)


def _parse(body: str, separator: str, first_row: int, spaced: bool) -> list[Row]:
    def read(**dialect: Any) -> list[Row]:
        rows: list[list[str]] = []
        try:
            rows.extend(csv.reader(io.StringIO(body, newline=""), delimiter=separator, strict=True, **dialect))
        except csv.Error:
            row = first_row + len(rows)
            raise UserError(f"row {row}: a quotation mark is not closed, or is not doubled inside a cell.") from None
        return list(label(rows, first_row, strict=True))

    try:
        return read(skipinitialspace=spaced)
    except UserError:
        # Typed files put a space after the separator, and many TSV writers never quote.
        with suppress(UserError):
            return read(quoting=csv.QUOTE_NONE) if separator == "\t" else read(skipinitialspace=True)
        raise


def label(rows: Sequence[Sequence[Any]], first_row: int, strict: bool) -> Iterator[Row]:
    header = [str(cell or "").strip().strip('"') for cell in rows[0]]
    width = max(index for index, name in enumerate(header, 1) if name)
    for number, cells in enumerate(rows[1:], first_row + 1):
        if not any(map(_filled, cells)) or list(cells) == list(rows[0]):
            continue
        if strict and any(map(_filled, cells[width:])):
            fix = "Put quotation marks around text that contains the separator."
            raise UserError(f"row {number}: {len(cells)} cells under {width} headings. {fix}")
        yield f"row {number}", list(zip(header, cells, strict=False))


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def is_header(cells: Iterable[Any], required: Sequence[str]) -> bool:
    return set(required) <= {column_name(cell) for cell in cells}


def no_header(required: Sequence[str], first_line: str) -> UserError:
    seen = f" The file starts with {quote(first_line)}." if first_line else ""
    names = " and ".join(map(quote, required))
    return UserError(f"none of the first {HEADER_SEARCH_ROWS} rows is a header with the columns {names}.{seen}")
