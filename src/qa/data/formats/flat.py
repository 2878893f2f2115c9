"""A question with its context and answer, side by side."""

from typing import Any

from qa.data.formats.annotations import marked_answers, marks_in
from qa.data.formats.columns import ALIASES, COLUMNS, OTHER_ANSWERS
from qa.data.formats.records import Object, Record, Records, listed_answers
from qa.data.values import filled, unpack
from qa.errors import UserError

_KNOWN = {*COLUMNS, *ALIASES}


def fits(row: Object) -> bool:
    return True


def records(row: Object, place: str) -> Records:
    context = row.get("context", row.get("text"))
    record = Record(
        place,
        row.get("id"),
        row.get("question"),
        context,
        [],
        impossible=row.get("is_impossible"),
        title=row.get("title"),
        document=None if filled(context) else row.get("document"),
    )
    # A column 'answers' always holds lists.
    answer = _unpacked(cell := _answer(row), "" if "answers" in row and "answer" not in row else context)
    if not isinstance(answer, list | dict):
        known = _KNOWN if "context" in row else _KNOWN | {"text"}
        spare = None if filled(answer) else {name: cell for name, cell in row.items() if name not in known}
        yield record._replace(answers=[(cell, row.get("answer_start"))], blank_is_null=False, spare=spare)
        return
    try:
        marks = marks_in(answer)
        yield record._replace(answers=marked_answers(marks, context) if marks else listed_answers(answer, place))
    except UserError as error:
        yield record._replace(fault=str(error).removeprefix(f"{place}: "))


def _unpacked(cell: Any, context: Any) -> Any:
    """An answer may itself look like a list, as "[1, 2]" does, or a line of code."""
    if (value := unpack(cell)) is cell or cell in str(context):
        return cell
    return cell if isinstance(value, list) and any(isinstance(item, int) for item in value) else value


def _answer(row: Object) -> Any:
    if "answer" in row or "answers" in row:
        return row.get("answer", row.get("answers"))
    if "answers.text" in row:
        return {"text": unpack(row["answers.text"]), "answer_start": unpack(row.get("answers.answer_start"))}
    if gold := [cell for name, cell in row.items() if OTHER_ANSWERS.fullmatch(name)]:
        given = list(filter(filled, gold))
        return given if len(given) > 1 else next(iter(given), None)
    if "answer_start" in row and "text" in row and "context" in row:
        return row["text"]
    if filled(row.get("answer_start")) and filled(row.get("answer_end")):
        return [{"start": row["answer_start"], "end": row["answer_end"]}]
    return None
