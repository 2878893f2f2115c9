"""Notice answers in a column whose name is not known, so that a labelled file does not pass as unlabelled."""

import re
from collections import Counter

from qa.data.formats.annotations import marks_in
from qa.data.formats.records import Object
from qa.data.values import filled, unpack

_ANSWERS = re.compile(r"(?<![a-z])answers?(?![a-z]|_(id|type|category|count|length)$)")
_ABOUT = re.compile(r"topic|subject|category|section|heading|keyword|source|name|lang|(^|_)(id|no|number|page)$|^$")
SHARE = 0.8


class SpareColumns:
    def __init__(self) -> None:
        self._filled: Counter[str] = Counter()
        self._answering: Counter[str] = Counter()

    def add(self, cells: Object, context: str) -> None:
        for name, cell in cells.items():
            if filled(cell) and cell != []:
                self._filled[name] += 1
                self._answering[name] += bool(_ANSWERS.search(name)) or _could_answer(name, cell, context)

    def suspects(self) -> list[str]:
        return [name for name, count in self._filled.items() if self._answering[name] >= SHARE * count]


def _could_answer(name: str, cell: object, context: str) -> bool:
    if marks_in(unpack(cell)):
        return True
    # Flags and counters are in most passages by chance.
    text = cell.strip() if isinstance(cell, str) else ""
    return 2 < len(text) < len(context.strip()) and not _ABOUT.search(name) and text in context
