"""Predictions as files: JSON from id to text, or the course's CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qa.data.faults import naming
from qa.data.formats import parse_json
from qa.data.formats.records import column_name
from qa.data.formats.tables import text_rows
from qa.errors import UserError, quote
from qa.files import PathLike, atomic, read_text

_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula. Scoring ignores punctuation."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def write_csv(predictions: Mapping[str, str], path: PathLike) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(csv_text([("Id", "Predicted"), *sorted(predictions.items())]).encode())


def read_predictions(path: PathLike) -> dict[str, str]:
    text = read_text(path)
    with naming(Path(path)):
        if text.lstrip().startswith(("{", "[")):
            found = parse_json(text)
            if not isinstance(found, dict) or not all(isinstance(value, str) for value in found.values()):
                raise UserError('expected an object from id to answer text, with "" for no answer.')
            return found
        predictions: dict[str, str] = {}
        for place, cells in text_rows(text, ("id", "predicted")):
            row = {column_name(name): _unescape(value) for name, value in cells}
            if (identifier := row.get("id", "").strip()) in predictions:
                raise UserError(f"{place}: the id {quote(identifier)} has a second prediction.")
            predictions[identifier] = row.get("predicted", "")
        return predictions


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell
