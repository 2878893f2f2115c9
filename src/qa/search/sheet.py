"""The spreadsheet of answers that a person reviews."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

lazy from openpyxl import load_workbook

from qa.errors import UserError
from qa.files import read_text
from qa.inference.excerpts import Found
from qa.text.spreadsheet import SUFFIXES, write_spreadsheet

REVIEWS = ("reviewed", "correction")
COLUMNS = ("document", "question", "answer", "confidence", "page", "sentence", "start", *REVIEWS)


def write_answers(answers: Iterable[tuple[Path, str, Found]], path: Path) -> None:
    """A row for each (document, question, answer), the least certain first."""
    rows = [
        (
            Path(os.path.relpath(document.parent.resolve() / document.name, path.parent.resolve())).as_posix(),
            question,
            found.text,
            f"{found.score:.3f}",
            found.page,
            " ".join(found.sentence.split()),
            found.start if found.text else None,
            *[None] * len(REVIEWS),
        )
        for document, question, found in sorted(answers, key=lambda row: row[2].score)
    ]
    require_replaceable(path)
    write_spreadsheet(COLUMNS, rows, path)


def require_replaceable(path: Path) -> None:
    """Only a sheet of answers that nobody has reviewed may be written over."""
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path}: the output's name must end in {' or '.join(SUFFIXES)}.")
    if not path.exists() or not path.stat().st_size:
        return
    header, *rows = _cells(path) or [()]
    if tuple(header[: len(COLUMNS)]) != COLUMNS:
        raise UserError(f"{path} exists, and is not a sheet as `qa extract` writes it. Choose another --output.")
    if reviewed := sum(any(cell not in (None, "") for cell in row[COLUMNS.index(REVIEWS[0]) :]) for row in rows):
        raise UserError(f"{path} would lose the reviews in {reviewed} of its rows. Choose another --output.")


def _cells(path: Path) -> list[Any]:
    """Nothing for a file that cannot be a sheet of ours."""
    try:
        if path.suffix.lower() == ".csv":
            return list(csv.reader(io.StringIO(read_text(path), newline="")))
        (sheet,) = load_workbook(path).worksheets
        return list(sheet.values)
    except BadZipFile, KeyError, OSError, ValueError, SyntaxError, csv.Error:
        return []
