"""Examples as the workflow stores them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pyarrow.compute as pc

from qa.data.example import Example, Span, fingerprint
from qa.files import PathLike, atomic, digest

ROWS_PER_GROUP = 4096
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "question": pa.string(),
        "context": pa.large_string(),
        "answers": pa.list_(pa.struct({"text": pa.string(), "start": pa.int32()})),
        "references": pa.list_(pa.string()),
        "labelled": pa.bool_(),
        "title": pa.string(),
        "fold": pa.int32(),
        "corrected": pa.bool_(),
    },
    metadata={"format": "1"},
)


def write_examples(examples: Sequence[Example], path: PathLike, **extra: Sequence[Any]) -> None:
    """Write one row per example, with fingerprints of its passage and of its (question, passage) pair."""
    table = pa.table({name: [getattr(e, name) for e in examples] for name in SCHEMA.names}, schema=SCHEMA)
    passage = cache(fingerprint)
    passages = [passage(e.context) for e in examples]
    pairs = [fingerprint(e.question, str(key)) for e, key in zip(examples, passages, strict=True)]
    table = table.append_column("passage_key", pa.array(passages, pa.int64()))
    table = table.append_column("pair_key", pa.array(pairs, pa.int64()))
    for name, values in extra.items():
        table = table.append_column(name, pa.array(values))
    with atomic(path) as scratch:
        pq.write_table(table, scratch, row_group_size=ROWS_PER_GROUP, compression="zstd")


def stream_examples(path: PathLike) -> Iterator[Example]:
    for batch in pq.ParquetFile(path).iter_batches(ROWS_PER_GROUP, columns=SCHEMA.names):
        columns = batch.to_pydict()
        columns["answers"] = [tuple(Span(**span) for span in spans) for spans in columns["answers"]]
        columns["references"] = [tuple(texts) for texts in columns["references"]]
        yield from map(Example, *columns.values(), strict=True)


def load_examples(path: PathLike) -> list[Example]:
    return list(stream_examples(path))


def load_column(path: PathLike, name: str) -> list[Any]:
    values: list[Any] = pq.ParquetFile(path).read(columns=[name]).column(name).to_pylist()
    return values


def digest_table(path: PathLike) -> str:
    """Of a Parquet file's values. Its bytes also depend on pyarrow's version, and on how it was packed."""
    leaves: dict[str, Any] = defaultdict(hashlib.sha256)

    def add(name: str, values: pa.Array) -> None:
        if pa.types.is_struct(values.type):
            for field, own in zip(values.type, values.flatten(), strict=True):
                add(f"{name}.{field.name}", own)
        elif pa.types.is_list(values.type):
            add(f"{name}.sizes", values.value_lengths())
            add(name, values.flatten())
        elif pa.types.is_primitive(values.type):
            leaves[name].update(values.to_numpy(zero_copy_only=False))
        else:
            add(f"{name}.characters", pc.utf8_length(values))
            leaves[name].update("".join(values.to_pylist()).encode())

    for batch in pq.ParquetFile(path).iter_batches(ROWS_PER_GROUP):
        for name in batch.column_names:
            add(name, batch[name])
    return digest({name: leaf.hexdigest() for name, leaf in leaves.items()})
