"""The terms by which a question finds a passage."""

import unicodedata

import regex
from bm25s.stopwords import STOPWORDS_EN_PLUS

from qa.text.boundaries import UNSPACED

# Cutting words short stands in for a stemmer, in any language.
STEM = 6
_STOPWORDS = frozenset(STOPWORDS_EN_PLUS)
_ACCENTS = regex.compile(r"[\u0300-\u036f\u00ad]")
# Korean has spaces, but joins its particles to its words.
_BY_CHARACTER = rf"[[{UNSPACED}\p{{Hangul}}]&&[\p{{L}}\p{{M}}]]"
_RUNS = regex.compile(rf"(?V1){_BY_CHARACTER}+")
_WORDS = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def terms(text: str) -> list[str]:
    """Words; and for a script without spaces, each character and each two that are neighbours."""
    found = []
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        for run in _RUNS.findall(text):
            found += [*run, *map(str.__add__, run, run[1:], strict=False)]
        text = _RUNS.sub(" ", text)
    for word in _WORDS.findall(text.casefold()):
        if len(word) > STEM and word.isalpha():
            found.append(word[:STEM])
        if word not in _STOPWORDS:
            found.append(word)
    return found
