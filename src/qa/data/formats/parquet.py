"""Parquet, a question a row."""

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from qa.data.formats.records import File, Records, flat_record, limit
from qa.errors import UserError


def records(file: File) -> Records:
    try:
        table = pq.ParquetFile(file)
        limit(sum(table.metadata.row_group(i).total_byte_size for i in range(table.num_row_groups)))
        rows = (row for batch in table.iter_batches() for row in batch.to_pylist())
        yield from (flat_record(row.items(), f"row {number}") for number, row in enumerate(rows, 1))
    except pa.ArrowException as error:
        raise UserError(f"not a readable Parquet file ({error}).") from None
