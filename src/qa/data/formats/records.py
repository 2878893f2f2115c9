"""What a file says about each question, before any of it is checked."""

from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

from qa.errors import UserError

type File = IO[bytes]
type Object = Mapping[str, Any]
type Records = Iterator[Record]
type Answer = tuple[Any, Any]  # Its text, and its offset or None.
MAX_FILE_BYTES = 2 * 1024**3
REQUIRED = ("question", "context")


class Record(NamedTuple):
    place: str
    id: Any
    question: Any
    context: Any
    answers: list[Answer]
    references: list[Any] | None = None  # Where they differ from the answers' texts.
    impossible: Any = None
    blank_is_null: bool = True  # An empty list of answers says "unanswerable"; an empty cell does not.
    title: Any = None
    from_sheet: bool = False
    document: Any = None  # The name of a file that stands for the context.
    rough_offsets: bool = False  # They only choose among an answer's occurrences.
    one_annotator: bool = False  # Other records may give other people's answers to the same question.
    spare: Object | None = None  # Unknown columns of a row that has no answer.
    notes: tuple[str, ...] = ()  # What to count it as.
    left_out: str = ""  # What to count it as, if it is not a label.
    fault: str = ""  # Why its answers cannot be read.


def limit(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"larger than {MAX_FILE_BYTES // 1024**3} GB unpacked. Split it into several files.")


def objects(parent: Object, key: str, place: str) -> list[Object]:
    items = parent.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UserError(f"{place}: '{key}' should be a list of objects.")
    return items


def listed_answers(value: Any, place: str) -> list[Answer]:
    """Accept SQuAD's list of objects, the Hub's object of lists, and plain strings."""
    if isinstance(value, dict) and isinstance(texts := value.get("text"), list):
        starts = value.get("answer_start") or [None] * len(texts)
        if not isinstance(starts, list) or len(starts) != len(texts):
            raise UserError(f"{place}: 'text' and 'answer_start' should be lists of one length.")
        return list(zip(texts, starts, strict=True))
    items = [] if value is None else value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) and "text" not in item for item in items):
        raise UserError(f"{place}: an answer has no 'text'.")
    return [
        (item["text"], item.get("answer_start", item.get("start"))) if isinstance(item, dict) else (item, None)
        for item in items
    ]
