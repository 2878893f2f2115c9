"""What a file says about each question, before any of it is checked."""

import ast
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple

from qa.errors import UserError

type File = IO[bytes]
type Object = Mapping[str, Any]
type Records = Iterator[Record]
MAX_FILE_BYTES = 2 * 1024**3
REQUIRED = ("question", "context")
ALIASES = {"passage": "context", "answer_text": "answer", "qid": "id", "start": "answer_start"}
COLUMNS = ("id", "question", "context", "answer", "answers", "answer_start", "is_impossible", "title")


class Record(NamedTuple):
    place: str
    id: Any
    question: Any
    context: Any
    answers: list[tuple[Any, Any]]  # (text, offset or None)
    references: list[Any] | None = None  # Where they differ from the answers' texts.
    impossible: Any = None
    blank_is_null: bool = True  # An empty list of answers says "unanswerable"; an empty cell does not.
    title: Any = None
    from_sheet: bool = False


def plain_name(header: Any) -> str:
    return "_".join(str(header).lower().replace("-", " ").split())


def column_name(header: Any) -> str:
    return ALIASES.get(name := plain_name(header), name)


def limit(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"larger than {MAX_FILE_BYTES // 1024**3} GB unpacked. Split it into several files.")


def flat_record(cells: Iterable[tuple[Any, Any]], place: str, from_sheet: bool = False) -> Record:
    """Read one row of a table, or one flat JSON object."""
    row: dict[str, Any] = {}
    for header, value in cells:
        if (name := plain_name(header)) in row and ALIASES.get(name, name) in COLUMNS:
            raise UserError(f"{place}: two columns are both '{name}'. Keep one.")
        row[name] = value
    row = {name: row[alias] for alias, name in ALIASES.items() if alias in row} | row
    answer = row["answer"] if "answer" in row else _unpack(row.get("answers"))
    listed = isinstance(answer, list | dict)
    answers = listed_answers(answer, place) if listed else [(answer, row.get("answer_start"))]
    asked = place, row.get("id"), row.get("question"), row.get("context")
    return Record(*asked, answers, None, row.get("is_impossible"), listed, row.get("title"), from_sheet)


def objects(parent: Object, key: str, place: str) -> list[Object]:
    items = parent.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise UserError(f"{place}: '{key}' should be a list of objects.")
    return items


def listed_answers(value: Any, place: str) -> list[tuple[Any, Any]]:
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


class _PlainLists(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node.args[0] if node.args else node


def _unpack(cell: Any) -> Any:
    """A CSV export holds `answers` as JSON, or as Python prints it, with array(...) around lists."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[{", "['", '["', "[]")):
        return cell
    try:
        return json.loads(cell)
    except ValueError:
        try:
            return ast.literal_eval(_PlainLists().visit(ast.parse(cell, mode="eval")))
        except SyntaxError, ValueError, TypeError:
            return cell
