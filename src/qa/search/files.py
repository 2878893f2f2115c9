"""Read the documents in files and folders, going on past those that cannot be read."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from qa.data.documents import SUFFIXES, Document, read_document
from qa.errors import UserError
from qa.progress import counting

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Skipped = dict[str, str]  # From a file that was not read to a message that names it and the cause.
log = logging.getLogger(__name__)


def read_files(paths: Paths, but: Iterable[Path] = ()) -> tuple[list[Document], Skipped]:
    """Each file once, in order, `but` for some. A file named outright is read whatever its suffix."""
    given = [paths] if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable) else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise UserError("paths: expected the names of files and folders.")
    named = dict.fromkeys(Path(path).expanduser() for path in given)
    if missing := [path for path in named if not os.path.exists(path)]:  # noqa: PTH110
        raise UserError(f"{missing[0]}: there is no such file or folder.")
    seen = {path.resolve() for path in but}
    files = [file for path in named for file in _files(path, seen)]
    documents, skipped = [], {}
    for file in counting(files, "reading", len(files), "files"):
        try:
            documents.append(read_document(file) if file in named and not file.is_dir() else _read_found(file))
        except UserError as error:
            skipped[str(file)] = str(error)
    if len(files) == 1 and skipped:
        raise UserError(*skipped.values())
    for message in skipped.values():
        log.warning("Skipped %s", message)
    if skipped:
        log.warning("Read %d of %d files, and skipped %d.", len(documents), len(files), len(skipped))
    return documents, skipped


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """What a folder holds, at any depth, without hidden files and Word's lock files."""
    if (real := path.resolve()) in seen:
        return
    seen.add(real)
    if not (path.is_dir() and os.access(path, os.R_OK | os.X_OK)):
        yield path
        return
    for item in sorted(path.iterdir()):
        if not item.name.startswith((".", "~$")):
            yield from _files(item, seen)


def _read_found(file: Path) -> Document:
    # Opening a pipe would wait for ever.
    if not file.is_file():
        raise UserError(f"{file}: neither a file nor a folder that can be opened.")
    if file.suffix.lower() not in SUFFIXES:
        raise UserError(f"{file}: not text, Markdown, HTML, PDF or .docx, by its name.")
    return read_document(file)
