"""Put the lines of a typeset page back into paragraphs."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

APART = "\n\n"
_ITEM = re.compile(r"[•◦▪■●○‣·\uf0a7\uf0b7]|([-–*]|\(?(\d{1,2}(\.\d+)*|[a-z]|[ivx]+)[.)])\s")
_STOP = re.compile(r"[.!?:。！？][\"'”’)]*$")
_UNSPACED = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\uff01-\uff60]{2}")
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"(?<![\w-])([\w-]*\w)[-\u00ad\u2010]$")


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float

    def level_with(self, other: Line) -> bool:
        return abs(self.bottom - other.bottom) < 0.6 * max(self.height, other.height)


def reflow(pages: Sequence[Sequence[Line]]) -> list[str]:
    """Each page's text, ending in whatever joins it to the next."""
    words = Counter(word for page in pages for line in page for word in _WORD.findall(line.text.lower()))
    texts: list[list[str]] = [[] for _ in pages]
    last = -1  # The latest page with text.
    for number, page in enumerate(pages):
        for line, wrapped in zip(page, _wrapped(page), strict=True):
            if last >= 0:
                before = texts[last][-1]
                runs_on = _runs_on(before, line.text) if wrapped is None else wrapped
                texts[last][-1] = _open_ended(before, line.text, words) if runs_on else before + APART
            texts[last := number].append(line.text)
    return ["".join(text).replace("\u00ad", "") for text in texts]


def _wrapped(page: Sequence[Line]) -> list[bool | None]:
    """Whether each line continues the one before. None at the top of a page or column, where only words can tell."""
    steps = sorted(a.bottom - b.bottom for a, b in pairwise(page) if a.bottom > b.bottom and not a.level_with(b))
    # Some steps are between paragraphs, so the usual one is among the smaller.
    usual = steps[len(steps) // 4] if steps else 0
    found: list[bool | None] = [None] * bool(page)
    for index, (above, line) in enumerate(pairwise(page)):
        step = above.bottom - line.bottom
        beside = above.left >= line.right or line.left >= above.right
        if above.level_with(line):
            found.append(bool(_ITEM.fullmatch(above.text + " ") or _ITEM.fullmatch(above.text)))
        elif abs(above.height - line.height) > 0.15 * line.height and not line.text[0].islower():
            found.append(False)
        elif step < 0:
            found.append(None if step < -4 * line.height else False)
        elif step > min(1.25 * usual, 2.6 * line.height) or (beside and line.left < above.left):
            found.append(False)
        else:
            margin = max(near.right for near in page[max(index - 3, 0) : index + 5] if near.left < above.right)
            found.append(_continues(above, line, margin))
    return found


def _continues(above: Line, line: Line, margin: float) -> bool:
    """Of two lines that are set as closely as those of one paragraph."""
    next_word = (line.right - line.left) * (len(line.text.split()[0]) + 1) / len(line.text)
    # Lines may be broken by a count of characters, so a full one can end well before the margin.
    full = above.right + next_word > margin - 0.15 * (margin - above.left) and len(above.text) > 20
    if _ITEM.match(line.text):
        return full and not (_STOP.search(above.text) or _ITEM.match(above.text)) and line.text[0].isalnum()
    return full or _runs_on(above.text, line.text) or bool(_BROKEN.search(above.text))


def _runs_on(before: str, after: str) -> bool:
    if _STOP.search(before[-5:]) or _ITEM.match(after):
        return False
    return after[0].islower() or bool(_UNSPACED.match(before[-1] + after[0]))


def _open_ended(before: str, after: str, words: Counter[str]) -> str:
    """`before`, ready for `after` to be put behind it."""
    if (broken := _BROKEN.search(before)) and (rest := _WORD.match(after)):
        return before if _compound(broken[1], rest[0], words) else before[:-1]
    tight = _UNSPACED.match(before[-1] + after[0]) or re.search(r"\w[–—/]$", before[-2:])
    return before if tight else before + " "


def _compound(head: str, tail: str, words: Counter[str]) -> bool:
    """Whether a hyphen at a line's end is the word's own. The rest of the document is the dictionary."""
    if words[(head + tail).lower()]:
        return False
    if words[f"{head}-{tail}".lower()] or not (head + tail).isalpha() or head[-1].isupper() != tail[0].isupper():
        return True
    # Each half was counted once, where it stands.
    return all(len(half) > 3 and words[half.lower()] > 1 for half in (head, tail))
