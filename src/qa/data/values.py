"""Single values, as cells and JSON hold them."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self
lazy import ast

from qa.errors import UserError, quote

YES = {"true", "yes", "y", "1", "1.0", "x"}
NO = {"false", "no", "n", "0", "0.0", ""}
FORMULA = ("=", "+", "-", "@", "\t", "\r")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Shown(str):
    """A number or date as its cell shows it, with the `others` that it shows elsewhere, and without its grouping."""

    others: tuple[str, ...]
    plain: str

    def __new__(cls, text: str, others: Iterable[str] = (), plain: str | None = None) -> Self:
        shown = super().__new__(cls, text)
        shown.others = tuple(dict.fromkeys(other for other in others if other != text))
        shown.plain = plain or text
        return shown


def filled(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value) and not value.isspace()
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, name: str) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise UserError(f"the {name} holds half of a surrogate pair, which is not valid Unicode.")
        return str(value)
    if not filled(value):
        return ""
    if isinstance(value, int | float):
        return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    hint = "" if isinstance(value, list | dict) else " Format the column as text, and type it again."
    raise UserError(f"the {name} is stored as a {type(value).__name__}, not as text.{hint}")


def whole_number(offset: str) -> int:
    """Spreadsheets also write 1234 as 1234.0, 1,234 or 1.234E+03."""
    if offset.isdecimal() and len(offset) < 16:
        return int(offset)
    grouped = re.fullmatch(r"\d{1,3}([,' \u00a0\u202f]\d{3})+(\.0+)?", offset)
    with suppress(ValueError):
        number = float(re.sub(r"[^\d.]", "", offset) if grouped else offset.replace(",", "."))
        if number >= 0 and number.is_integer():
            return int(number)
    raise UserError(f"answer_start is {quote(offset)}, which is not a whole number from 0 up.")


def unescape_formula(cell: Any) -> Any:
    """Drop the apostrophe that keeps a spreadsheet from running a cell."""
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and cell[1:].startswith(FORMULA) else cell


def unpack(cell: Any) -> Any:
    """A CSV export holds lists as JSON, or as Python prints them, with array(...) around some. None of it is run."""
    if not isinstance(cell, str) or not re.match(r"\s*(\{|\[\s*([\[\]{'\"]|array\(|\d+[,\]]))", cell):
        return cell
    with suppress(ValueError):
        return json.loads(cell)

    class PlainLists(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.AST:
            return self.visit(node.args[0]) if node.args else node

    try:
        return ast.literal_eval(PlainLists().visit(ast.parse(cell.strip(), mode="eval")))
    except SyntaxError, ValueError, TypeError:
        return cell
