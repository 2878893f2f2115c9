"""The names that columns go by."""

import re
from functools import lru_cache
from typing import Any

ALIASES = {"passage": "context", "answer_text": "answer", "qid": "id", "start": "answer_start"}
COLUMNS = ("id", "question", "context", "document", "answer", "answers", "answer_start", "is_impossible", "title")
OTHER_ANSWERS = re.compile(
    r"(correct|right|true|gold|expected|reference|ground_truth)_?answers?|ground_?truth|gold|answer\(s\)|answer_?\d+"
)
# What a header may have in place of a required column. Label Studio's questions can be the names of its labels.
STAND_INS = {"context": ("document", "text"), "question": ("annotation_id",)}


@lru_cache(1024)
def plain_name(header: Any) -> str:
    return "_".join(str(header).lower().replace("-", " ").split())


def column_name(header: Any) -> str:
    return ALIASES.get(name := plain_name(header), name)
