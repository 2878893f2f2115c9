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
from qa.train.assignment import Assignment, PartFiles
from qa.train.batches import TrainingSet
from qa.train.mismatch import mismatch

# A correction is what the model gets wrong, and the person who made it will ask again.
CORRECTION_COPIES = 3


def domains(parts: Sequence[PartFiles], settings: Training) -> list[int]:
    """Each part's. A domain is a set; with only one, an adversary tells its originals from each pivot's paraphrases."""
    by_pivot = settings.adversary and len({part.set for part in parts}) == 1
    names = [part.pivot if by_pivot else part.set for part in parts]
    return list(map(list(dict.fromkeys(names)).index, names))


def gather(run: Assignment) -> tuple[TrainingSet, Counter[str]]:
    """Originals must come before their paraphrases, which keep their source's passage."""
    parts, settings = run.train, run.settings
    counts: Counter[str] = Counter()
    rows: list[tuple[Window, int, bool, int]] = []
    originals: dict[tuple[str, str], Mapping[str, tuple[list[Window], int]]] = {}
    seen: set[int] = set()
    for part, domain in zip(parts, domains(parts, settings), strict=True):
        names = ("id", "passage_key", "pair_key", "fold", "corrected")
        ids, passages, pairs, folds, corrected = (load_column(part.examples, name) for name in names)
        answerable = _answerable(part)
        windows: dict[int, list[Window]] = defaultdict(list)
        for window in stream_windows(part.windows, offsets=False):
            windows[window.example].append(window)
        if part.pivot is None:
            originals[part.set, part.split] = {ids[row]: (windows[row], passages[row]) for row in range(len(ids))}
        for row, source in enumerate(load_column(part.examples, "source_id") if part.pivot else ids):
            original, passage = originals[part.set, part.split][source]
            own = original if settings.repeat_originals else windows[row]
            if folds[row] and folds[row] == run.fold:
                counts["left_out_for_the_fold"] += 1
            elif part.pivot and pairs[row] in seen:
                counts["paraphrases_repeated_across_pivots"] += 1
            elif settings.train_limits and _too_long(own, settings.train_limits):
                counts["over_train_limits"] += 1
            else:
                counts["paraphrases" if part.pivot else "questions"] += 1
                counts["unanswerable"] += not answerable[row]
                own = own + [w for w in own if w.start or not answerable[row]] * (CORRECTION_COPIES * corrected[row])
                rows += [(w, domain, answerable[row] and not w.start, passage) for w in own]
            seen.add(pairs[row])
    if settings.mismatched and not counts["unanswerable"]:
        made = mismatch([(row[0], row[3]) for row in rows], settings.mismatched, settings.windows.length, run.seed)
        rows += [(window, rows[home][1], False, rows[home][3]) for window, home in made]
        counts["mismatched"] = len(made)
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
