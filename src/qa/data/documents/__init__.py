"""The text of people's files. A kind is a module whose `read(content, path)` gives a text, or a list of pages."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from qa.data.documents.limits import MAX_BYTES, limit_text
from qa.data.faults import naming
from qa.errors import UserError
from qa.files import PathLike
lazy from qa.data.documents import docx, html, markdown, pdf, text

# Behind lambdas, so that a kind's library is imported only when such a file is read.
KINDS = {
    (".txt", ".text", ".rst"): lambda: text,
    (".md", ".markdown"): lambda: markdown,
    (".html", ".htm", ".xhtml"): lambda: html,
    (".pdf",): lambda: pdf,
    (".docx",): lambda: docx,
}
SUFFIXES = tuple(suffix for suffixes in KINDS for suffix in suffixes)


class Document(NamedTuple):
    path: Path
    text: str
    page_starts: tuple[int, ...] = ()  # Offsets into the text; none where the kind has no pages.

    def page_at(self, offset: int) -> int | None:
        """The page that holds a character, counting from 1."""
        return bisect_right(self.page_starts, offset) or None


def read_document(path: PathLike) -> Document:
    """A file whose suffix is not one of `SUFFIXES` is taken for plain text, and refused if it is binary."""
    path = Path(path)
    kind = next((load() for suffixes, load in KINDS.items() if path.suffix.lower() in suffixes), text)
    with naming(path):
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"larger than the limit of {MAX_BYTES // 1024**2} MB. Split it into several files.")
        if not (content := path.read_bytes()):
            raise UserError("the file is empty.")
        found = kind.read(content, path)
        pages = [found] if isinstance(found, str) else found
        limit_text(sum(map(len, pages)))
        if not any(page.strip() for page in pages):
            raise UserError("the file is empty: it holds no text.")
    starts = () if isinstance(found, str) else tuple(accumulate(map(len, pages[:-1]), initial=0))
    return Document(path, "".join(pages), starts)
