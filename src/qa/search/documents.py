"""A collection of documents that is ready to be searched."""

from collections.abc import Iterable, Iterator
from typing import Self

from qa.data.documents import Document
from qa.errors import UserError
from qa.inference.excerpts import Excerpt
from qa.search.files import Paths, Skipped, read_files
from qa.search.index import Index


class Documents:
    """Read and indexed once, for any number of questions and any `Reader`.

    >>> documents = Documents.read(["contracts/", "handbook.pdf"])
    >>> reader.search("How long is the notice period?", documents)[0].page
    4
    """

    def __init__(self, documents: Iterable[Document], skipped: Skipped | None = None) -> None:
        self._documents, self.skipped = require_text(documents), skipped or {}
        self._index = Index(self._documents)

    @classmethod
    def read(cls, paths: Paths) -> Self:
        """Files and folders of text, Markdown, HTML, PDF and Word. What cannot be read is logged, and in `skipped`."""
        return cls(*read_files(paths))

    def __len__(self) -> int:
        return len(self._documents)

    def __iter__(self) -> Iterator[Document]:
        return iter(self._documents)

    def excerpts(self, question: str, passages: int) -> list[Excerpt]:
        return self._index.excerpts(question, passages)


def require_text(documents: Iterable[Document]) -> list[Document]:
    if not (found := [document for document in documents if document.text.strip()]):
        raise UserError("found no document with text to search.")
    return found
