"""What the annotation tools have in common: spans marked by offsets, and several people on one question."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from qa.data.formats.columns import OTHER_ANSWERS, column_name
from qa.data.formats.records import Answer, Object, Record, Records
from qa.data.place import between
from qa.data.values import as_text, filled, unpack, whole_number
from qa.errors import UserError

UNANSWERED = "questions that nobody has finished annotating"
SKIPPED = "questions that were skipped or discarded"
DISPUTED = "questions that one annotator answered and another did not (the answer is kept)"
NO_QUESTION = "passages with no question and nothing marked"
_KEYS = {"start_offset": "start", "end_offset": "end", "labels": "label"}


def marks_in(value: Any) -> list[Object]:
    """A list of spans, each as `start`, `end`, and perhaps `label` and `text`. Empty if it is anything else."""
    marks: list[Object] = []
    for item in value if isinstance(value, list) else ():
        if isinstance(item, list) and len(item) in (2, 3) and isinstance(item[0], int):
            item = dict(zip(("start", "end", "label"), item, strict=False))
        mark = {_KEYS.get(key, str(key)): own for key, own in item.items()} if isinstance(item, dict) else {}
        if not {"start", "end"} <= mark.keys() or "answer_start" in mark:
            return []
        marks.append(mark)
    return marks


def marked_answers(marks: Iterable[Object], context: Any) -> list[Answer]:
    answers: list[Answer] = []
    passage = as_text(context, "context")
    for mark in marks:
        if isinstance(text := mark.get("text"), str):
            # Label Studio writes a line break as two characters, and counts HTML within one of its elements.
            text = text if "\\n" not in text or text in passage else text.replace("\\n", "\n")
            answers.append((text, None if "startOffset" in mark else mark["start"]))
        else:
            answers.append(between(passage, *(whole_number(as_text(mark[key], key)) for key in ("start", "end"))))
    return answers


def task(fields: Object, identifier: Any, place: str) -> Record:
    """What was put before the annotators."""
    fields = {str(name).lower(): value for name, value in fields.items()}
    context = next((fields[name] for name in ("context", "passage", "text", "data") if name in fields), None)
    question = fields.get("question", fields.get("query"))
    return Record(place, identifier, question, context, [], title=fields.get("title"), one_annotator=True)


def annotated(asked: Record, given: Object, finished: bool = True) -> Records:
    """One person's work, `given` by the name of each control. Finished work with no answer says that there is none."""
    given = {name.lower(): unpack(value) for name, value in given.items()}
    marks = [mark for value in given.values() for mark in marks_in(value)]
    if not filled(asked.question):
        asked = asked._replace(question=given.get("question"))
    try:
        if filled(asked.question):
            # Other labels may mark evidence.
            marks = [mark for mark in marks if "answer" in _label(mark).lower()] or marks
            answers = marked_answers(marks, asked.context) or _typed(given)
            yield asked._replace(answers=answers, impossible=finished and not answers)
        elif not marks:
            yield asked._replace(left_out=NO_QUESTION)
        else:
            for mark in marks:
                question = None if (label := _label(mark)).lower() == "answer" else label
                yield asked._replace(id=None, question=question, answers=marked_answers([mark], asked.context))
    except UserError as error:
        yield asked._replace(fault=str(error))


def merged(records: Records) -> Records:
    """Make one record of each question's annotations."""
    groups: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        if record.one_annotator:
            groups[str(record.id), str(record.question), str(record.context)].append(record)
        else:
            yield record
    for group in groups.values():
        done = [record for record in group if not record.left_out] or group
        answers = [answer for record in done for answer in record.answers]
        impossible = any(record.impossible for record in done)
        yield done[0]._replace(
            answers=answers,
            impossible=impossible and not answers,
            notes=done[0].notes + (DISPUTED,) * (impossible and bool(answers)),
            fault=max(record.fault for record in done),
        )


def _label(mark: Object) -> str:
    label = mark.get("label")
    label = label[0] if isinstance(label, list) and label else label
    return label if isinstance(label, str) else ""


def _typed(given: Object) -> list[Answer]:
    """An answer that was written in a box, not marked."""
    boxes = [
        own
        for name, own in given.items()
        if column_name(name) in ("answer", "answers") or OTHER_ANSWERS.fullmatch(name)
    ]
    texts = [text for box in boxes for text in (box if isinstance(box, list) else [box])]
    return [(text, None) for text in texts if filled(text)]
