"""Plain text, to the letter: offsets are those of the decoded file."""

from pathlib import Path

from qa.errors import UserError
from qa.files import decode_named


def read(content: bytes, path: Path, declared: str | None = None) -> str:
    text, _ = decode_named(content, path, declared)
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UserError("a binary or formatted file, not plain text. Save it as text, PDF or .docx, with that suffix.")
    return text
