"""Sentences: the pieces that are translated one by one, and what an answer is shown in."""

import re
from functools import lru_cache
from itertools import batched

from sentencex import get_sentence_boundaries

from qa.data.example import Example

Range = tuple[int, int]  # Characters, end excluded.
AROUND = 400  # The most characters of a sentence that are kept on each side of an answer.
_WRAPPED = re.compile(r"(?<=[^\n])\n(?=[ \t]*[^\s*#|•-])")
# MRQA's separators, and the HTML tags of Natural Questions.
MARKUP = re.compile(r"\[(?:PAR|TLE|DOC|SEP)\]|</?(?:P|Table|T[rdh]|[UOD]l|Li|D[dt]|H\d)(?:[ _][^<>]{0,40})?>")
# Where a sentence that is too long may be broken, best first.
_BREAKS = [re.compile(pattern) for pattern in (r"[.!?]\s+|\n\s*", r"[;:]\s+", r",\s+|[，。；]", r"\s+", r".")]


def pieces(example: Example, language: str) -> list[Range]:
    """The passage's sentences without the space and markup between them; those that the answer crosses are one."""
    edges = [0, *(edge for mark in MARKUP.finditer(example.context) for edge in mark.span()), len(example.context)]
    sentences = [
        (left + start, left + end)
        for left, right in batched(edges, 2, strict=True)
        for start, end in _sentences(example.context[left:right], language)
    ]
    if not example.answers:
        return sentences
    answer = example.answers[0]
    crossed = [(start, end) for start, end in sentences if start < answer.end and end > answer.start]
    reach = [answer.start, answer.end, *(edge for own in crossed for edge in own)]
    return sorted({*sentences} - {*crossed} | {(min(reach), max(reach))})


def answer_piece(example: Example, ranges: list[Range]) -> Range | None:
    """That of its `pieces` which holds the answer."""
    return next((own for own in ranges for answer in example.answers[:1] if own[0] <= answer.start < own[1]), None)


def sentence_around(text: str, start: int, end: int) -> Range:
    """The sentences that a span touches. A line that was only wrapped ends none."""
    left = max(start - AROUND, 0)
    near = _WRAPPED.sub(" ", text[left : end + AROUND].replace("\r\n", " \n").replace("\n \n", "\n\n\n"))
    found = ((left + first, left + last) for first, last in _sentences(near.encode(errors="replace").decode(), "en"))
    touched = [(start, end), *((first, last) for first, last in found if first < end and last > start)]
    return min(first for first, _ in touched), max(last for _, last in touched)


def halve(text: str) -> tuple[str, str]:
    """Break at the strongest pause near the middle."""
    middle = len(text) // 2
    for pattern in _BREAKS:
        if cuts := [m.end() for m in pattern.finditer(text) if abs(m.end() - middle) <= middle * 0.6]:
            cut = min(cuts, key=lambda cut: abs(cut - middle))
            return text[:cut].strip(), text[cut:].strip()
    return text[:middle], text[middle:]


@lru_cache(maxsize=1024)
def _sentences(context: str, language: str) -> tuple[Range, ...]:
    starts = sorted({0, *(found["start_index"] for found in get_sentence_boundaries(language, context))})
    ranges = []
    for start, end in zip(starts, [*starts[1:], len(context)], strict=True):
        if (text := context[start:end]).strip():
            ranges.append((end - len(text.lstrip()), start + len(text.rstrip())))
    return tuple(ranges)
