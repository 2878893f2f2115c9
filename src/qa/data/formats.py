"""Open a file of questions in any supported format, and yield its records."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from qa.data.records import Record, flat_record, mrqa_records, squad_records
from qa.data.tables import sheet_rows, text_rows
from qa.errors import UserError
from qa.files import decode

MAX_FILE_BYTES = 2 * 1024**3
REQUIRED = ("question", "context")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before every fault met while reading it."""
    try:
        yield
    except UserError as error:
        message = str(error)
        raise UserError(message if message.startswith(f"{path},") else f"{path}: {message}") from None
    except gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error:
        raise UserError(f"{path}: the compressed file is damaged or cut short.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}.") from None
    except RecursionError:
        raise UserError(f"{path}: the JSON is nested too deeply; the limit is about 1,000 levels.") from None


def read_records(path: Path) -> Iterator[Record]:
    """Where the name does not tell the format, the content does: the course's files have no extension."""
    _limit(path.stat().st_size)
    with path.open("rb") as file:
        magic = file.peek(4)[:4]
        if magic == b"PAR1":
            yield from _parquet(file)
        elif magic == b"PK\x03\x04":
            _limit(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            yield from (flat_record(cells, place, from_sheet=True) for place, cells in sheet_rows(file, REQUIRED))
        elif magic == b"\xd0\xcf\x11\xe0":
            raise UserError("an old .xls or a password-protected workbook. Save it as .xlsx or CSV.")
        else:
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if magic[:2] == b"\x1f\x8b" else file
            yield from _text(_lines(stream, path), Path(path.name.lower().removesuffix(".gz")).suffix)


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None


def _limit(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"larger than {MAX_FILE_BYTES // 1024**3} GB unpacked. Split it into several files.")


def _lines(stream: IO[bytes], path: Path) -> Iterator[tuple[int, str]]:
    size = 0
    for number, line in enumerate(iter(lambda: stream.readline(MAX_FILE_BYTES + 1), b""), 1):
        _limit(size := size + len(line))
        yield number, decode(line, path, number)


def _text(lines: Iterator[tuple[int, str]], suffix: str) -> Iterator[Record]:
    number, first = next(((number, line) for number, line in lines if line.strip()), (0, ""))
    if not first:
        return
    if suffix in (".csv", ".tsv") or not (suffix in (".json", ".jsonl") or first.lstrip().startswith(("{", "["))):
        text = "\n" * (number - 1) + first + "".join(line for _, line in lines)
        yield from (flat_record(cells, place, from_sheet=True) for place, cells in text_rows(text, REQUIRED))
        return
    try:
        value = json.loads(first)
    except json.JSONDecodeError:
        value = parse_json(first + "".join(line for _, line in lines), number)
    # JSON lines are streamed: the largest MRQA file is over half a gigabyte unpacked.
    rest = ((number, parse_json(line, number)) for number, line in lines if line.strip())
    for line_number, item in chain([(number, value)], rest):
        yield from _json(item, f"line {line_number}")


def _json(value: Any, place: str) -> Iterator[Record]:
    if isinstance(value, list):
        for index, item in enumerate(value, 1):
            yield from _json(item, f"record {index}")
    elif not isinstance(value, dict):
        raise UserError(f"{place}: expected an object with 'question' and 'context'.")
    elif "qas" in value:
        yield from mrqa_records(value, place)
    elif isinstance(data := value.get("data"), list):
        nested = any(isinstance(item, dict) and "paragraphs" in item for item in data)
        yield from squad_records(value) if nested else _json(data, place)
    elif set(value) != {"header"}:
        yield flat_record(value.items(), place)


def _parquet(file: io.BufferedReader) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file)
        _limit(sum(table.metadata.row_group(i).total_byte_size for i in range(table.num_row_groups)))
        rows = (row for batch in table.iter_batches() for row in batch.to_pylist())
        yield from (flat_record(row.items(), f"row {number}") for number, row in enumerate(rows, 1))
    except pa.ArrowException as error:
        raise UserError(f"not a readable Parquet file ({error}).") from None
