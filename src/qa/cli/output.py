"""Results go to stdout, in UTF-8 whatever the locale."""

import json
import re
import sys
from typing import Any


def print_json(value: Any) -> None:
    print_line(json.dumps(value, indent=2, ensure_ascii=False))


def print_line(text: str) -> None:
    # Half a surrogate pair, as in a file name that is not UTF-8, comes out as JSON would escape it.
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")


def one_line(text: str) -> str:
    """With no control characters, which a terminal would obey."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()
