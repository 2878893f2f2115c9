"""Read a few pieces of several documents as if they were one passage, and find the answers' places again."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from qa.inference.answers import Answer
from qa.text.sentences import sentence_around
from qa.text.window import Scored

# What is lost when each run of whitespace becomes one space.
_SURPLUS = re.compile(r"(?<=\s)\s+")


class Source(Protocol):
    @property
    def path(self) -> object: ...

    @property
    def text(self) -> str: ...

    def page_at(self, offset: int) -> int | None: ...


class Excerpt(NamedTuple):
    source: Source
    start: int
    end: int


@runtime_checkable
class Collection(Protocol):
    """What `Reader.search` needs of `qa.Documents`."""

    def excerpts(self, question: str, passages: int) -> Sequence[Excerpt]: ...


@dataclass(frozen=True)
class Found(Answer):
    """An answer whose offsets count in a document's text. The null answer has no document."""

    document: str | None = None
    page: int | None = None
    sentence: str = ""
    sentence_start: int = 0


class Reading:
    """Excerpts as a model sees them: with single spaces, however their lines were broken."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        self.excerpts = excerpts
        self.texts = [re.sub(r"\s+", " ", source.text[start:end]) for source, start, end in excerpts]
        self.context = " ".join(self.texts)
        self.starts = [0, *accumulate(len(text) + 1 for text in self.texts)]

    def join(self, scored: Sequence[Sequence[Scored]]) -> list[Scored]:
        """Each excerpt's windows, as windows of `context`."""
        joined, tokens = [], 0
        for own, start in zip(scored, self.starts[:-1], strict=True):
            for item in own:
                window = item.window
                moved = window._replace(first_token=window.first_token + tokens, offsets=window.offsets + start)
                joined.append(item._replace(window=moved))
            tokens = moved.first_token + len(moved.offsets)
        return joined

    def locate(self, answer: Answer) -> Found:
        if not answer.text:
            return Found("", 0, 0, answer.score)
        number = bisect_right(self.starts, answer.start) - 1
        source, first, last = self.excerpts[number]
        kept = np.ones(last - first, bool)
        for surplus in _SURPLUS.finditer(source.text[first:last]):
            kept[slice(*surplus.span())] = False
        places = first + np.flatnonzero(kept)[answer.start - self.starts[number] : answer.end - self.starts[number]]
        start, end = int(places[0]), int(places[-1]) + 1
        left, right = sentence_around(source.text, start, end)
        text, page = source.text, source.page_at(start)
        return Found(text[start:end], start, end, answer.score, str(source.path), page, text[left:right], left)
