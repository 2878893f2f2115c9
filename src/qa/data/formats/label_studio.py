"""Label Studio: JSON with a task an object, and JSON-MIN, CSV or TSV with an annotation a row."""

from collections import defaultdict
from typing import Any

from qa.data.formats.annotations import SKIPPED, UNANSWERED, annotated, task
from qa.data.formats.records import Object, Records, objects
from qa.data.values import YES, filled

_TEXTS = ("context", "passage", "text")


def fits(row: Object) -> bool:
    return _is_task(row) or ("annotation_id" in row and ("lead_time" in row or "annotator" in row) and _is_flat(row))


def records(row: Object, place: str) -> Records:
    asked = task(row["data"] if _is_task(row) else row, row.get("id"), place)
    if _is_task(row):
        key = "completions" if "completions" in row else "annotations"
        done = objects(row, key, place) if row.get(key) else []
    else:
        done = [row] if filled(row["annotation_id"]) else []
    if not done:
        yield asked._replace(left_out=UNANSWERED)
    # The annotation that a reviewer starred comes first, and so is the one trained on.
    for annotation in sorted(done, key=lambda annotation: not annotation.get("ground_truth")):
        if any(str(annotation.get(flag)).lower() in YES for flag in ("was_cancelled", "skipped")):
            yield asked._replace(left_out=SKIPPED)
        else:
            yield from annotated(asked, _results(annotation, place) if _is_task(row) else _outputs(row))


def _is_task(row: Object) -> bool:
    return isinstance(row.get("data"), dict) and "question" not in row


def _is_flat(row: Object) -> bool:
    """People's own sheets name annotators too, but have their own offsets and flags."""
    return "answer_start" not in row and "is_impossible" not in row and ("lead_time" in row or "context" not in row)


def _results(annotation: Object, place: str) -> Object:
    given: dict[str, list[Any]] = defaultdict(list)
    for result in objects(annotation, "result", place):
        if isinstance(value := result.get("value"), dict):
            typed = value.get("text") if isinstance(value.get("text"), list) else None
            given[str(result.get("from_name"))] += typed or [value] * ("start" in value)
    return given | ({"question": given["question"][0]} if given.get("question") else {})


def _outputs(row: Object) -> Object:
    guesses = ("predict", "suggest", "model")
    return {name: cell for name, cell in row.items() if name not in _TEXTS and not any(g in name for g in guesses)}
