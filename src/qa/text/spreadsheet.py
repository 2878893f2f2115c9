"""Write rows for a person to open in Excel, where a document's text must never run as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

lazy from openpyxl import Workbook
lazy from openpyxl.styles import Alignment
lazy from openpyxl.utils import get_column_letter

from qa.files import PathLike, atomic, writing

SUFFIXES = (".xlsx", ".csv")
WIDEST = 60  # Characters in a column.
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # In XML.
_FORMULA = re.compile(r"(?![+-][\d.,]+%?\Z)\s*[=+@-]")


def write_spreadsheet(columns: Sequence[str], rows: Iterable[Sequence[Any]], path: PathLike) -> None:
    """As the suffix says. Every cell is text, and None is an empty one."""
    cells = [[_ILLEGAL.sub(" ", "" if cell is None else str(cell)) for cell in row] for row in (columns, *rows)]
    with writing(path), atomic(path) as scratch:
        (_write_xlsx if Path(path).suffix.lower() == ".xlsx" else _write_csv)(cells, scratch)


def _write_csv(rows: list[list[str]], path: Path) -> None:
    # Without the byte order mark, Excel would not take it for UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)


def _write_xlsx(rows: list[list[str]], path: Path) -> None:
    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.worksheets[0]
    for number, column in enumerate(zip(*rows, strict=True), 1):
        sheet.column_dimensions[get_column_letter(number)].width = min(max(map(len, column)), WIDEST) + 4
        for row, text in enumerate(column, 1):
            # Excel reads _x0041_ as an escape. The format also keeps what a person types from becoming a date.
            cell = sheet.cell(row, number, re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text) or None)
            cell.number_format, cell.alignment = "@", wrapped
            if text:
                cell.data_type = "s"
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    book.save(path)
