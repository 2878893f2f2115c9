"""Rows of CSV, TSV and xlsx files, as people save them. Every cell stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any
from zipfile import BadZipFile

from qa.data.records import column_name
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
            if _is_header(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), required):
                body = text[sum(map(len, head[:skipped])) :]
                return _parse(body, separator, skipped + 1, spaced=line.count(f"{separator} ") == line.count(separator))
    raise _no_header(required, next((line.strip() for line in head if line.strip()), ""))


def sheet_rows(stream: IO[bytes], required: Sequence[str]) -> list[Row]:
    """Read the one sheet of a workbook that has the `required` columns."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(stream, data_only=True)
    except BadZipFile, KeyError, OSError, ValueError, SyntaxError:
        raise UserError("not a readable .xlsx workbook. Save it as .xlsx or CSV.") from None
    found = {}
    for sheet in book.worksheets:
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
        for merged in sheet.merged_cells.ranges:
            # One passage merged down over its questions belongs to each of them.
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        for skipped, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
            if _is_header(row, required):
                found[sheet.title] = list(_label(rows[skipped:], skipped + 1, strict=False))
                break
    if len(found) > 1:
        raise UserError(f"the sheets {' and '.join(map(quote, found))} all hold questions. Keep one per file.")
    if not found:
        raise _no_header(required, "")
    return next(iter(found.values()))


def _shown(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    if isinstance(cell.value, str):
        return unescape(cell.value)
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _parse(body: str, separator: str, first_row: int, spaced: bool) -> list[Row]:
    def read(**dialect: Any) -> list[Row]:
        rows: list[list[str]] = []
        try:
            rows.extend(csv.reader(io.StringIO(body, newline=""), delimiter=separator, strict=True, **dialect))
        except csv.Error:
            raise UserError(
                f"row {first_row + len(rows)}: a quotation mark is not closed, or is not doubled inside a cell."
            ) from None
        return list(_label(rows, first_row, strict=True))

    try:
        return read(skipinitialspace=spaced)
    except UserError:
        # Typed files put a space after the separator, and many TSV writers never quote.
        with suppress(UserError):
            return read(quoting=csv.QUOTE_NONE) if separator == "\t" else read(skipinitialspace=True)
        raise


def _label(rows: Sequence[Sequence[Any]], first_row: int, strict: bool) -> Iterator[Row]:
    header = [str(cell or "").strip().strip('"') for cell in rows[0]]
    width = max(index for index, name in enumerate(header, 1) if name)
    for number, cells in enumerate(rows[1:], first_row + 1):
        if not any(map(_filled, cells)) or list(cells) == list(rows[0]):
            continue
        if strict and any(map(_filled, cells[width:])):
            raise UserError(
                f"row {number}: {len(cells)} cells under {width} headings. "
                "Put quotation marks around text that contains the separator."
            )
        yield f"row {number}", list(zip(header, cells, strict=False))


def _filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def _is_header(cells: Iterable[Any], required: Sequence[str]) -> bool:
    return set(required) <= {column_name(cell) for cell in cells}


def _no_header(required: Sequence[str], first_line: str) -> UserError:
    seen = f" The file starts with {quote(first_line)}." if first_line else ""
    return UserError(
        f"none of the first {HEADER_SEARCH_ROWS} rows is a header with the columns "
        f"{' and '.join(map(quote, required))}.{seen}"
    )
