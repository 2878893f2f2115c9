"""The spreadsheet of `qa extract`, after a person has confirmed or corrected some of its rows."""

from typing import Any

from qa.data.formats.records import Object, Record, Records
from qa.data.values import NO, YES, filled, unescape_formula
from qa.errors import quote

CORRECTED = "rows that were corrected"
_OWN = {"document", "confidence", "sentence", "reviewed", "correction"}
_RIGHT = YES | {"ok", "okay", "right", "correct", "confirmed", "✓", "✔", "✅"}
_WRONG = NO | {"wrong", "incorrect", "✗", "✘", "❌"}
_NO_ANSWER = {"none", "no answer", "-", "–", "—"}


def fits(row: Object) -> bool:
    own = _OWN & row.keys()
    if "context" in row:
        return {"confidence", "reviewed", "correction"} <= own
    return "document" in own and bool(own & {"reviewed", "correction"} or len(own) == 3)


def records(row: Object, place: str) -> Records:
    row = {name: unescape_formula(cell) for name, cell in row.items()}
    record = Record(place, row.get("id"), row.get("question"), row.get("context"), [], rough_offsets=True)
    record = record._replace(document=None if filled(record.context) else row.get("document"))
    mark = _word(row.get("reviewed"))
    if filled(correction := row.get("correction")):
        yield _labelled(record, correction, row, CORRECTED, _word(correction) in _NO_ANSWER)
    elif mark in _RIGHT:
        answer = row.get("answer")
        yield _labelled(record, answer, row, "rows that were confirmed", not filled(answer))
    elif mark in _WRONG:
        yield record._replace(left_out="rows marked wrong, with no correction" if mark else "rows not reviewed")
    else:
        yield record._replace(fault=f"reviewed is {quote(mark)}; write yes or no, or leave it blank.")


def _labelled(record: Record, answer: Any, row: Object, note: str, impossible: bool) -> Record:
    answers = [] if impossible else [(answer, row.get("answer_start"))]
    return record._replace(answers=answers, impossible=impossible, notes=(note,))


def _word(cell: Any) -> str:
    text = " ".join(str(cell).lower().split()) if filled(cell) else ""
    return text.rstrip(".!\ufe0f") or text
