"""The text of people's files. A kind is a module whose `read(content, path)` gives a text, or a list of pages."""

from bisect import bisect_right
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from qa.data.documents.limits import MAX_BYTES, limit_text
from qa.data.faults import naming
from qa.errors import UserError
from qa.files import PathLike

PLAIN = "qa.data.documents.text"
# Named, so that a kind's library is imported only when such a file is read.
KINDS = {
    (".txt", ".text", ".rst"): PLAIN,
    (".md", ".markdown"): "qa.data.documents.markdown",
    (".html", ".htm", ".xhtml"): "qa.data.documents.html",
    (".pdf",): "qa.data.documents.pdf",
    (".docx",): "qa.data.documents.docx",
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
    kind = import_module(next((own for suffixes, own in KINDS.items() if path.suffix.lower() in suffixes), PLAIN))
    with naming(path):
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            content = b"" if (size := path.stat().st_size) > MAX_BYTES else file.read(size or MAX_BYTES + 1)
        if max(size, len(content)) > MAX_BYTES:
            raise UserError(f"larger than the limit of {MAX_BYTES // 1024**2} MB. Split it into several files.")
        if not content:
            raise UserError("the file is empty.")
        found = kind.read(content, path)
        pages = [found] if isinstance(found, str) else found
        limit_text(sum(map(len, pages)))
        if not any(page.strip() for page in pages):
            raise UserError("the file is empty: it holds no text.")
    starts = () if isinstance(found, str) else tuple(accumulate(map(len, pages[:-1]), initial=0))
    return Document(path, "".join(pages), starts)
