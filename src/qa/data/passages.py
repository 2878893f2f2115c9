"""A record's passage: its own context, or the text of the document that it names."""

import re
from pathlib import Path

from qa.data.formats.records import Record
from qa.data.values import as_text, filled
from qa.errors import UserError, quote
lazy from qa.data.documents import SUFFIXES, read_document

_FILE_NAME = re.compile(r"[^\n]*\w\)?\.(pdf|docx?|txt|md|markdown|html?|rtf|odt)", re.IGNORECASE)


class Passages:
    """Reads each document once, whether or not that succeeds."""

    def __init__(self, sheet: Path) -> None:
        self.folder = sheet.parent
        self.texts: dict[Path, str] = {}
        self._faults: dict[Path, str] = {}

    def of(self, record: Record) -> str:
        if not filled(record.document):
            context = as_text(record.context, "context")
            self._refuse_a_name(context, record)
            return context
        if (path := self.locate(record)) not in self.texts and path not in self._faults:
            try:
                self.texts[path] = read_document(path).text
            except UserError as error:
                self._faults[path] = str(error)
        if path in self._faults:
            raise UserError(self._faults[path])
        return self.texts[path]

    def locate(self, record: Record) -> Path:
        if not record.from_sheet:
            raise UserError("the context is missing. Only a CSV, TSV or xlsx file can name a 'document' instead.")
        name = as_text(record.document, "document").strip()
        if not (path := self._file(name)):
            raise UserError(
                f"the document {quote(name)} is not a file. Give its path from the folder {self.folder}, "
                "or put the text in a column 'context'."
            )
        # A sheet from someone else must not pull keys and settings into a study.
        if path.suffix.lower() not in SUFFIXES and not path.resolve().is_relative_to(self.folder.resolve()):
            raise UserError(f"the document {quote(name)} is outside the sheet's folder, and is of no known kind.")
        return path

    def _file(self, name: str) -> Path | None:
        paths = (self.folder / spelling for spelling in (name, name.replace("\\", "/")))
        return next((path for path in paths if path.is_file()), None)

    def _refuse_a_name(self, context: str, record: Record) -> None:
        if len(context) > 260 or not _FILE_NAME.fullmatch(name := context.strip()):
            return
        # A short sentence can end in a file's name too, but then it holds its answer.
        answered = any(filled(text) and str(text).strip() in name for text, _ in record.answers)
        if " " not in name or self._file(name) or (len(name.split()) <= 6 and not answered):
            raise UserError(
                f"the context {quote(name)} is only a file's name. To read that file, name the column 'document'."
            )
