"""Rows of tables, as people save them. Every cell stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from qa.data.formats.columns import STAND_INS, column_name
from qa.data.values import filled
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


def _parse(body: str, separator: str, first_row: int, spaced: bool) -> list[Row]:
    def read(**dialect: Any) -> list[Row]:
        rows: list[list[str]] = []
        try:
            rows.extend(csv.reader(io.StringIO(body, newline=""), delimiter=separator, strict=True, **dialect))
        except csv.Error:
            row = first_row + len(rows)
            raise UserError(f"row {row}: a quotation mark is not closed, or is not doubled inside a cell.") from None
        return list(label(list(enumerate(rows, first_row))))

    try:
        return read(skipinitialspace=spaced)
    except UserError:
        # Typed files put a space after the separator, and many TSV writers never quote.
        with suppress(UserError):
            return read(quoting=csv.QUOTE_NONE) if separator == "\t" else read(skipinitialspace=True)
        raise


def label(rows: Sequence[tuple[int, Sequence[Any]]]) -> Iterator[Row]:
    """Pair the cells of numbered rows with the headings in the first."""
    top = list(rows[0][1])
    header = [str(cell or "").strip().strip('"') for cell in top]
    width = max(index for index, name in enumerate(header, 1) if name)
    for number, cells in rows[1:]:
        if not any(map(filled, cells)) or list(cells) == top:
            continue
        if any(map(filled, cells[width:])):
            fix = "Put quotation marks around text that contains the separator."
            raise UserError(f"row {number}: {len(cells)} cells under {width} headings. {fix}")
        yield f"row {number}", list(zip_longest(header[:width], cells[:width], fillvalue=""))


def is_header(cells: Iterable[Any], required: Sequence[str]) -> bool:
    names = {column_name(cell) for cell in cells}
    return all(names & {name, *STAND_INS.get(name, ())} for name in required)


def no_header(required: Sequence[str], first_line: str) -> UserError:
    seen = f" The file starts with {quote(first_line)}." if first_line else ""
    names = " and ".join(map(quote, required))
    return UserError(f"none of the first {HEADER_SEARCH_ROWS} rows is a header with the columns {names}.{seen}")
