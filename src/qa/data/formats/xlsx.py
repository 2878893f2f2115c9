"""The one sheet of a workbook that holds questions."""

from typing import Any
from zipfile import BadZipFile, ZipFile

lazy from openpyxl import load_workbook
lazy from openpyxl.utils.escape import unescape

from qa.data.formats.records import REQUIRED, File, Records, limit
from qa.data.formats.tables import HEADER_SEARCH_ROWS, is_header, label, no_header, sheet_records
from qa.errors import UserError, quote


def records(file: File) -> Records:
    limit(sum(member.file_size for member in ZipFile(file).infolist()))
    try:
        book = load_workbook(file, data_only=True)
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
            if is_header(row, REQUIRED):
                found[sheet.title] = list(label(rows[skipped:], skipped + 1, strict=False))
                break
    if len(found) > 1:
        raise UserError(f"the sheets {' and '.join(map(quote, found))} all hold questions. Keep one per file.")
    if not found:
        raise no_header(REQUIRED, "")
    return sheet_records(*found.values())


def _shown(cell: Any) -> Any:
    if isinstance(cell.value, str):
        return unescape(cell.value)
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
