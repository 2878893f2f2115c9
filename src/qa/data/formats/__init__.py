"""Open a file of questions in any supported format, and yield its records.

A format is a module, named in one table: `CONTAINERS` here for binary files, `json_text.SHAPES` for JSON that nests
its questions, and `rows.KINDS` for another layout of one row or object.
"""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast
lazy from zipfile import ZipFile

from qa.data.formats import json_text, parquet, xlsx
from qa.data.formats.annotations import merged
from qa.data.formats.records import REQUIRED, File, Records, limit
from qa.data.formats.rows import sheet_records
from qa.data.formats.tables import text_rows
from qa.errors import UserError
from qa.files import decode_named

CONTAINERS = {b"PAR1": parquet, b"PK\x03\x04": xlsx}  # By a file's first bytes.
STREAMED_BYTES = 32 * 1024**2
HEAD_BYTES = 400_000
TABLES, JSONS = (".csv", ".tsv"), (".json", ".jsonl")


@dataclass
class Source:
    path: Path
    encoding: str | None = field(default=None, kw_only=True)  # Known once a text file has been read.


def read_records(source: Source) -> Records:
    """Where the name does not tell the format, the content does: the course's files have no extension."""
    with _opened(source.path) as file:
        yield from merged(_records(file, _size(file, source.path), source))


def may_have_column(path: Path, name: str) -> bool:
    """From the first bytes alone: false for all but spreadsheets, and for most that lack the column."""
    with _opened(path) as file:
        head = file.read(HEAD_BYTES)
    if head[:4] in CONTAINERS:
        return CONTAINERS[head[:4]] is xlsx
    heading = rb"(?im)(^|[,;|\t\r\xbf\xfe\xff])[ \xa0\xc2\"]*%b[ \xa0\xc2\"]*([,;|\t\r]|$)" % name.encode()
    return not _is_json(head, path.name) and bool(re.search(heading, head.replace(b"\0", b"")))


@contextmanager
def _opened(path: Path) -> Iterator[File]:
    with path.open("rb") as opened:
        file = opened if opened.seekable() else io.BufferedReader(io.BytesIO(opened.read()))
        yield cast(File, gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _size(file: File, path: Path) -> int:
    """A gzip is measured by unpacking it and keeping nothing: the size that it states can be wrong."""
    limit(size := path.stat().st_size)
    if isinstance(file, gzip.GzipFile):
        size = 0
        while block := file.read(1024**2):
            limit(size := size + len(block))
        file.seek(0)
    return size


def _records(file: File, size: int, source: Source) -> Records:
    magic = file.read(4)
    file.seek(0)
    if magic == b"PK\x03\x04":
        archive = ZipFile(file)
        limit(sum(member.file_size for member in archive.infolist()))
        if members := _exports(archive):
            return _zipped(archive, members, source)
    if magic in CONTAINERS:
        return CONTAINERS[magic].records(file)
    if magic == b"\xd0\xcf\x11\xe0":
        raise UserError("an old .xls or a password-protected workbook. Save it as .xlsx or CSV.")
    return _text(file, size, source.path.name, source)


def _exports(archive: ZipFile) -> list[str]:
    """doccano downloads as a zip, with a file for each annotator."""
    names = [] if "[Content_Types].xml" in archive.namelist() else archive.namelist()
    return sorted(name for name in names if name.lower().endswith(TABLES + JSONS) and Path(name).name[0] != ".")


def _zipped(archive: ZipFile, members: list[str], source: Source) -> Records:
    for name in members:
        if (member := archive.getinfo(name)).flag_bits & 1:
            raise UserError("the zip is protected by a password. Unpack it first.")
        with archive.open(name) as file:
            try:
                for record in _text(file, member.file_size, name, source):
                    yield record._replace(place=f"{name}, {record.place}")
            except UserError as error:
                raise UserError(f"{name}: {error}") from None


def _text(file: File, size: int, name: str, source: Source) -> Records:
    is_json = _is_json(file.read(HEAD_BYTES), name)
    file.seek(0)
    if is_json and size > STREAMED_BYTES:
        # The largest MRQA file is over half a gigabyte unpacked.
        source.encoding = "UTF-8"
        return json_text.records(json_text.streamed(file))
    text, source.encoding = decode_named(file.read(), source.path)
    # Files that were joined keep their byte order marks.
    text = text.replace("\n\ufeff", "\n")
    if not text or text.isspace():
        return iter(())
    if is_json:
        return json_text.records(iter(text.split("\n")))
    try:
        return sheet_records(text_rows(text, REQUIRED))
    except UserError as error:
        raise error if source.encoding == "UTF-8" else UserError(f"{error} It was read as {source.encoding}.") from None


def _is_json(head: bytes, name: str) -> bool:
    name = name.lower().removesuffix(".gz")
    opens = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))
    return name.endswith(JSONS) or (opens and not name.endswith(TABLES))
