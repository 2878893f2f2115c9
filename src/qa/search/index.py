"""Cut documents into overlapping passages, and rank those by BM25."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise

import bm25s
import numpy as np
from numpy.typing import NDArray

from qa.inference.excerpts import Excerpt, Source
from qa.search.terms import terms

# A passage is two blocks, so that it shares one with each neighbour. In bytes of UTF-8, which follow a model's
# tokens more closely than characters do, whatever the script.
BLOCK = 400
DOCUMENT_WEIGHT = 0.5  # Of the whole document's score, in each of its passages'.
_NOT_SPACE = re.compile(r"\S")
# Where a block may end, best first: after a sentence, a line, a word.
_ENDS = [re.compile(rf"(?s).*(?:{end})") for end in (r"[.!?؟।]\s|[。！？]|\n\s*\n", r"\n", r"[\s，、；]")]
logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


class Index:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.vocabulary: dict[str, int] = defaultdict(count().__next__)
        self.passages: list[Excerpt] = []
        in_passages, in_documents, sizes = [], [], []
        for source in sources:
            spans = list(pairwise(blocks(source.text)))
            ids = [[self.vocabulary[term] for term in terms(source.text[start:end])] for start, end in spans]
            firsts = range(max(len(spans) - 1, 1))
            self.passages += [Excerpt(source, spans[i][0], spans[i : i + 2][-1][1]) for i in firsts]
            in_passages += [list(chain(*ids[i : i + 2])) for i in firsts]
            in_documents.append(list(chain(*ids)))
            sizes.append(len(firsts))
        self.vocabulary = dict(self.vocabulary)
        self.owners = np.arange(len(sizes)).repeat(sizes)
        self.rankers = [self._ranker(own) for own in (in_passages, in_documents) if self.vocabulary]

    def excerpts(self, question: str, passages: int) -> list[Excerpt]:
        """As much text as so many passages hold, from the best ones. Those that overlap are joined."""
        chosen: set[int] = set()
        room = 2 * passages
        for number in np.argsort(-self._scores(question), kind="stable")[:room].tolist():
            # A passage costs only the blocks that its neighbours have not brought.
            room -= 2 - sum(other in chosen and self._together(other, number) for other in (number - 1, number + 1))
            chosen.add(number)
            if room <= 0:
                break
        found: list[Excerpt] = []
        for passage in (self.passages[number] for number in sorted(chosen)):
            if found and found[-1].source is passage.source and found[-1].end >= passage.start:
                passage = passage._replace(start=found.pop().start)
            found.append(passage)
        return found

    def _together(self, one: int, other: int) -> bool:
        return self.passages[one].source is self.passages[other].source

    def _scores(self, question: str) -> NDArray[np.float32]:
        if not (ids := sorted({self.vocabulary[term] for term in terms(question) if term in self.vocabulary})):
            return np.zeros(len(self.passages), np.float32)
        own, whole = (ranker.get_scores_from_ids(ids) for ranker in self.rankers)
        return own + DOCUMENT_WEIGHT * whole[self.owners]

    def _ranker(self, texts: Sequence[list[int]]) -> bm25s.BM25:
        ranker = bm25s.BM25(k1=0.9, b=0.5)
        ranker.index((texts, self.vocabulary), create_empty_token=False, show_progress=False)
        return ranker


def blocks(text: str) -> list[int]:
    """Where each block begins, and the last one ends. None is blank."""
    bounds, last = [len(text) - len(text.lstrip())], len(text.rstrip())
    while (start := bounds[-1]) < last:
        end = start + len(text[start : start + BLOCK].encode(errors="replace")[:BLOCK].decode(errors="ignore"))
        if end < last:
            pauses = (pattern.match(text, (2 * start + end) // 3, end) for pattern in _ENDS)
            end = next((pause.end() for pause in pauses if pause), end)
        bounds.append(following.start() if (following := _NOT_SPACE.search(text, end)) else last)
    return bounds
