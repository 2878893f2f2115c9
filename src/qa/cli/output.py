"""Results go to stdout, in UTF-8 whatever the locale."""

import json
import sys
from typing import Any


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")
