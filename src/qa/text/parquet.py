"""Windows, and a model's scores for them, as the workflow stores them: unpadded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from qa.files import PathLike, atomic
from qa.text.window import Scored, Window

ROWS = 2048
_NUMBERS = Window._fields[:-2]
_WINDOWS = pa.schema(
    dict.fromkeys(_NUMBERS, pa.int32()) | dict.fromkeys(Window._fields[-2:], pa.list_(pa.int32())),
    metadata={"format": "1"},
)
_SCORES = pa.schema(
    {"scores": pa.list_(pa.float32()), "per_span": pa.bool_(), "gate": pa.list_(pa.float32())},
    metadata={"format": "1"},
)
_NO_OFFSETS = np.empty((0, 2), np.int32)


def write_windows(windows: Iterable[Window], path: PathLike) -> None:
    def columns(chunk: Sequence[Window]) -> list[Any]:
        *numbers, input_ids, offsets = zip(*chunk, strict=True)
        return [*(np.array(own, np.int32) for own in numbers), _ragged(input_ids), _ragged(offsets)]

    _write(map(columns, batched(windows, ROWS, strict=False)), _WINDOWS, path)


def stream_windows(path: PathLike, offsets: bool = True) -> Iterator[Window]:
    """Training leaves the offsets out: they are two thirds of the file."""
    names = list(Window._fields if offsets else Window._fields[:-1])
    for batch in pq.ParquetFile(path).iter_batches(ROWS, columns=names):
        spans = [own.reshape(-1, 2) for own in _rows(batch["offsets"])] if offsets else [_NO_OFFSETS] * len(batch)
        numbers = (batch[name].to_pylist() for name in _NUMBERS)
        yield from map(Window._make, zip(*numbers, _rows(batch["input_ids"]), spans, strict=True))


def write_scores(scored: Iterable[Scored], path: PathLike) -> None:
    def columns(chunk: Sequence[Scored]) -> list[Any]:
        gates = [np.array(item.gate, np.float32) for item in chunk]
        return [
            _ragged([item.scores for item in chunk]),
            np.array([s.per_span for s in chunk]),
            _ragged(gates),
        ]

    _write(map(columns, batched(scored, ROWS, strict=False)), _SCORES, path)


def stream_scored(windows_path: PathLike, scores_path: PathLike) -> Iterator[Scored]:
    rows = (
        row
        for batch in pq.ParquetFile(scores_path).iter_batches(ROWS)
        for row in zip(_rows(batch["scores"]), batch["per_span"].to_pylist(), batch["gate"].to_pylist(), strict=True)
    )
    for window, (scores, per_span, gate) in zip(stream_windows(windows_path), rows, strict=True):
        yield Scored(window, scores.reshape(len(window.input_ids), -1), per_span, gate)


def _write(chunks: Iterable[list[Any]], schema: pa.Schema, path: PathLike) -> None:
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, use_dictionary=False) as writer:
        for columns in chunks:
            writer.write_batch(pa.record_batch(columns, schema=schema))


def _ragged(arrays: Sequence[NDArray[Any]]) -> pa.ListArray:
    bounds = np.cumsum([0, *(array.size for array in arrays)], dtype=np.int32)
    return pa.ListArray.from_arrays(bounds, np.concatenate(arrays, axis=None))


def _rows(column: pa.ListArray) -> list[NDArray[Any]]:
    """Views of one buffer, not copies."""
    values, bounds = column.values.to_numpy(), column.offsets.to_pylist()
    return [values[start:end] for start, end in pairwise(bounds)]
