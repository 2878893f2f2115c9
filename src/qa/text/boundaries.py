"""Where an answer may begin and end: not inside a word, and not around punctuation alone."""

from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from qa.text.window import Ints

# Scripts that put no spaces between words. Line_Break=SA is Thai, Lao, Khmer, Burmese and their kin.
UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Line_Break=SA}]"
# U+02BC is an apostrophe in Ukrainian, and only a tone mark in Bopomofo.
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}||\u02bc]"
# 1,500 and 9:30 are words, and so are "don't" and snake_case; "Ada's" and "German-born" may be cut.
_JOINT = r"(?:(?<=\d)[.,:](?=\d)|['’](?![sS]\b)|[_\u00ad\u200c\u200d]+)"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*+"
_WORD = regex.compile(rf"(?V1){_RUN}(?:{_JOINT}{_RUN})*+|[\p{{L}}\p{{N}}\p{{So}}]")


def whole_words(offsets: Ints, text: str) -> tuple[Ints, Ints]:
    """Widen (tokens, 2) offsets to the words that they touch. Also gives each token's number of words."""
    starts, ends = _words(text)
    first, last = np.searchsorted(ends, offsets[:, 0], "right"), np.searchsorted(starts, offsets[:, 1])
    counts = np.where(offsets[:, 0] < offsets[:, 1], last - first, 0).astype(np.int32)
    wide, worded = offsets.copy(), counts > 0
    wide[worded, 0] = np.minimum(offsets[worded, 0], starts[first[worded]])
    wide[worded, 1] = np.maximum(offsets[worded, 1], ends[last[worded] - 1])
    return wide, counts


@lru_cache(maxsize=1)  # A passage's questions come one after another.
def _words(text: str) -> Ints:
    spans = chain.from_iterable(word.span() for word in _WORD.finditer(text))
    return np.fromiter(spans, np.int32).reshape(-1, 2).T.copy()
