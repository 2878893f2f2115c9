"""The one sheet of a workbook that holds questions."""

import warnings
from collections import defaultdict
from typing import Any
lazy from zipfile import BadZipFile

lazy from openpyxl import load_workbook

from qa.data.formats.cells import shown
from qa.data.formats.records import REQUIRED, File, Records
from qa.data.formats.rows import sheet_records
from qa.data.formats.tables import HEADER_SEARCH_ROWS, Row, is_header, label, no_header
from qa.data.values import filled
from qa.errors import UserError, quote


def records(file: File) -> Records:
    try:
        # It warns of styles and validations that it could not save again.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, data_only=True)
    except BadZipFile, KeyError, OSError, ValueError, SyntaxError:
        raise UserError("not a readable .xlsx workbook. Save it as .xlsx or CSV.") from None
    tables = {sheet.title: rows for sheet in book.worksheets if (rows := _table(sheet)) is not None}
    if not tables:
        raise no_header(REQUIRED, "")
    found = {title: rows for title, rows in tables.items() if rows}
    if len(found) > 1:
        raise UserError(f"the sheets {' and '.join(map(quote, found))} all hold questions. Keep one per file.")
    return sheet_records(next(iter(found.values()), []))


def _table(sheet: Any) -> list[Row] | None:
    """The rows under a sheet's header, if it has one."""
    grid: dict[int, dict[int, Any]] = defaultdict(dict)
    # iter_rows would make every cell up to the farthest one that is formatted.
    for (row, column), cell in sorted(sheet._cells.items()):
        if cell.value is not None:
            grid[row][column] = shown(cell)
    for merged in sheet.merged_cells.ranges:
        # One passage merged down over its questions belongs to each of them.
        if (value := grid.get(merged.min_row, {}).get(merged.min_col)) is not None:
            for row in range(merged.min_row, merged.max_row + 1):
                if row in grid:
                    grid[row][merged.min_col] = value
    for top, header in grid.items():
        if top <= HEADER_SEARCH_ROWS and is_header(header.values(), REQUIRED):
            columns = [column for column, name in header.items() if filled(name)]
            rows = [(row, [cells.get(column) for column in columns]) for row, cells in grid.items() if row >= top]
            return list(label(rows))
    return None
