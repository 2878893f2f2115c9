"""One row of a table, or one JSON object, in whichever layout it has."""

from collections.abc import Iterable
from typing import Any

from qa.data.formats import argilla, doccano, flat, label_studio, review
from qa.data.formats.columns import ALIASES, COLUMNS, plain_name
from qa.data.formats.records import Object, Records
from qa.data.formats.tables import Row
from qa.data.values import filled
from qa.errors import UserError

KINDS = (label_studio, argilla, doccano, review, flat)  # The first that `fits` a row reads it.
REPEATED = "rows with a blank context, which took the one above"


def named(cells: Iterable[tuple[Any, Any]], place: str) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for header, value in cells:
        if (name := plain_name(header)) in row and ALIASES.get(name, name) in COLUMNS:
            raise UserError(f"{place}: two columns are both '{name}'. Keep one.")
        row[name] = value
    return {name: row[alias] for alias, name in ALIASES.items() if alias in row} | row


def row_records(row: Object, place: str) -> Records:
    return next(kind for kind in KINDS if kind.fits(row)).records(row, place)


def sheet_records(rows: Iterable[Row]) -> Records:
    """People write a passage once, above its questions."""
    above: dict[str, Any] = {}
    for place, cells in rows:
        row = named(cells, place)
        key = "context" if "context" in row else "text"
        own = {name: row[name] for name in (key, "document", "title") if filled(row.get(name))}
        same_document = "document" not in own or (key in above and own["document"] == above.get("document"))
        if repeated := bool(above.keys() - {"title"}) and key not in own and same_document:
            row |= above | own
        else:
            above = own
        for record in row_records(row, place):
            yield record._replace(from_sheet=True, notes=record.notes + (REPEATED,) * repeated)
