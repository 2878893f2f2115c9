"""Where a text occurs in another, and whether it is whole words there."""

import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

type Place = tuple[int, int]
# Scripts that have no spaces, or that join articles and particles to their words.
_JOINED = (
    *("CJK", "IDEOGRAPH", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR"),
    *("TIBETAN", "ARABIC LETTER", "HEBREW LETTER"),
)
_ALIKE = {"'": "‘’‚‛′`´ʼ‹›", '"': "“”„‟″«»", "-": "‐‑‒–—―−", "": "\u00ad\u200b\u200e\u200f\u2060\ufeff"}
_STANDS_FOR = {character: plain for plain, characters in _ALIKE.items() for character in characters}
_IN_NUMBER = re.compile(r"(?<=\d)(?:[.,:]?\d|['’\u00a0\u202f]\d{3})|(?<=\d[.,:])\d|(?<=\d['’\u00a0\u202f])\d{3}")


def exact(answer: str, context: str) -> Iterator[Place]:
    at = -1
    while (at := context.find(answer, at + 1)) >= 0:
        yield at, at + len(answer)


def alike(answer: str, context: str) -> Iterator[Place]:
    """Occurrences that may differ in case, spacing, quotes, dashes and Unicode form."""
    if not (words := "".join(map(_fold, answer)).split()):
        return
    # Spaces between words must stay. Beside a sign, as in "5 %" and "9 - 5", they come and go.
    spaced = re.sub(r"(?<=\w) (?=\w)", "\n", " ".join(words))
    pieces = (r" *".join(map(re.escape, re.findall(r"\d+(?:[.,:]\d+)+|\w+|\S", part))) for part in spaced.split("\n"))
    pattern, (folded, starts), at = re.compile(" +".join(pieces)), _folded(context), 0
    while found := pattern.search(folded, at):
        start, end = bisect_right(starts, found.start()) - 1, bisect_left(starts, found.end())
        if (starts[start], starts[end]) == found.span():
            yield start, end
        at = found.start() + 1


def alone(context: str, start: int, end: int) -> bool:
    return not (context[start - 1 : start].isalnum() or context[end : end + 1].isalnum())


def is_whole(context: str, start: int, end: int) -> bool:
    return not (_cuts(context, start) or _cuts(context, end))


def in_number(context: str, at: int) -> bool:
    """Such as 950, 1,500, 2.5 or 9:30."""
    return bool(_IN_NUMBER.match(context, at))


def _cuts(context: str, at: int) -> bool:
    if not 0 < at < len(context):
        return False
    return (_in_word(context[at - 1]) and _in_word(context[at])) or in_number(context, at)


@cache
def _in_word(character: str) -> bool:
    joined = unicodedata.name(character, "").startswith(_JOINED)
    return unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Mn", "Mc") and not joined


@lru_cache(4)
def _folded(context: str) -> tuple[str, Sequence[int]]:
    """The context as answers are compared with it, and where each of its characters went."""
    pieces = list(map(_fold, context))
    return "".join(pieces), array("q", accumulate(map(len, pieces), initial=0))


@cache
def _fold(character: str) -> str:
    if character in _STANDS_FOR:
        return _STANDS_FOR[character]
    return " " if character.isspace() else unicodedata.normalize("NFKD", character).casefold()
