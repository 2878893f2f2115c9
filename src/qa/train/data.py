"""Gather a run's training windows from their files, and count what is left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from qa.config.schema import Training, TrainLimits
from qa.data.example import UNPLACED
from qa.data.parquet import load_column
from qa.errors import UserError
from qa.text.parquet import stream_windows
from qa.text.window import Window
from qa.train.assignment import PartFiles
from qa.train.batches import TrainingSet


def gather(parts: Sequence[PartFiles], settings: Training) -> tuple[TrainingSet, Counter[str]]:
    """Originals must come before their paraphrases, which keep their source's domain and passage."""
    domains = list(dict.fromkeys(part.set for part in parts))
    counts: Counter[str] = Counter()
    rows: list[tuple[Window, int, bool, int]] = []
    originals: dict[tuple[str, str], Mapping[str, tuple[list[Window], int]]] = {}
    seen: set[int] = set()
    for part in parts:
        ids, passages, pairs = (load_column(part.examples, name) for name in ("id", "passage_key", "pair_key"))
        answerable = _answerable(part)
        windows: dict[int, list[Window]] = defaultdict(list)
        for window in stream_windows(part.windows, offsets=False):
            windows[window.example].append(window)
        if part.pivot is None:
            originals[part.set, part.split] = {ids[row]: (windows[row], passages[row]) for row in range(len(ids))}
        for row, source in enumerate(load_column(part.examples, "source_id") if part.pivot else ids):
            original, passage = originals[part.set, part.split][source]
            own = original if settings.repeat_originals else windows[row]
            if part.pivot and pairs[row] in seen:
                counts["paraphrases_repeated_across_pivots"] += 1
            elif settings.train_limits and _too_long(own, settings.train_limits):
                counts["over_train_limits"] += 1
            else:
                counts["paraphrases" if part.pivot else "questions"] += 1
                counts["unanswerable"] += not answerable[row]
                rows += [(w, domains.index(part.set), answerable[row] and not w.start, passage) for w in own]
            seen.add(pairs[row])
    counts["windows"], counts["tokens"] = len(rows), sum(len(row[0].input_ids) for row in rows)
    columns = [np.array([row[i] for row in rows], kind) for i, kind in ((1, np.int64), (2, bool), (3, np.int64))]
    return TrainingSet([row[0] for row in rows], *columns), counts


def _answerable(part: PartFiles) -> list[bool]:
    table = pq.ParquetFile(part.examples).read(columns=["labelled", "answers"])
    starts = pc.struct_field(pc.list_flatten(table["answers"]), "start").to_numpy()
    if not all(table["labelled"].to_pylist()) or (starts == UNPLACED).any():
        raise UserError(
            f"the {part.split} split of '{part.set}' cannot be trained on: it has no answers, or some that "
            "are not in their passage. `qa check` on its file lists them."
        )
    return [length > 0 for length in pc.list_value_length(table["answers"]).to_pylist()]


def _too_long(windows: Sequence[Window], limits: TrainLimits) -> bool:
    last = windows[-1]
    return (
        last.first_token + last.context_end - last.context_start > limits.context
        or last.question_end - last.question_start > limits.question
        or any(window.end - window.start >= limits.answer for window in windows)
    )
