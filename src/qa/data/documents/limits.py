"""How large a document may be."""

from qa.errors import UserError

MAX_BYTES = 100 * 1024**2
MAX_UNPACKED_BYTES = 200 * 1024**2
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 10_000


def limit_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(f"larger than the limit of {MAX_UNPACKED_BYTES // 1024**2} MB unpacked. Split it.")


def limit_text(length: int) -> None:
    if length > MAX_CHARACTERS:
        raise UserError(f"longer than the limit of {MAX_CHARACTERS:,} characters. Split it into several files.")
