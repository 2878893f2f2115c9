"""Whether a round trip still says what its source did, and whether a new label is still the answer."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import regex
from Stemmer import Stemmer

from qa.text.boundaries import UNSPACED

LEAST_AGREEMENT = 0.5
_WORD = regex.compile(rf"(?V1)\d+(?:[.,]\d+)*|[{UNSPACED}]|[\w--[{UNSPACED}]]+(?:['’-][\w--[{UNSPACED}]]+)*")
_COUNTING = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_DIGITS = {word: str(n) for n, word in enumerate(f"zero {_COUNTING} seventeen eighteen nineteen twenty".split())}
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*|\b(?:(?:thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion)")
_NEGATION = regex.compile(r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot)\b|n['’]t\b")
_SLIGHT = regex.compile("an?|the|of|in|on|at|to|for|by|from|with|as|and|is|are|was|were|be|its|his|her|their")


def words(text: str) -> list[str]:
    return [_DIGITS.get(word, word) for word in _WORD.findall(text.casefold().replace("’", "'"))]


def agreement(source: str, trip: str, language: str) -> float:
    """Dice's coefficient on word stems. 0 if a number was lost, or a negation came or went."""
    # "One" is as often a pronoun as a number.
    if _numbers(source) - _numbers(trip) - {"1"} or _negated(source) != _negated(trip):
        return 0.0
    before, after = (Counter(_stemmer(language)(words(text))) for text in (source, trip))
    return 2 * (before & after).total() / max(before.total() + after.total(), 1)


def is_still(answer: str, label: str, language: str) -> bool:
    """Letters alone would take "and" for "sand". Its numbers, its first and last word and most others must remain."""
    if _numbers(answer) != _numbers(label) or _negated(answer) != _negated(label):
        return False
    before, after = (_telling(text, language) for text in (answer, label))
    if not before or not after:
        return answer.casefold() == label.casefold()
    ends_remain = {before[0], before[-1]} <= set(after) and {after[0], after[-1]} <= set(before)
    return ends_remain and 2 * (Counter(before) & Counter(after)).total() > max(len(before), len(after))


def _telling(text: str, language: str) -> list[str]:
    own = words(text)
    return _stemmer(language)([word for word in own if not _SLIGHT.fullmatch(word)] or own)


def _numbers(text: str) -> set[str]:
    spelt = " ".join(words(text.replace("-", " ")))
    return {regex.sub(r",(?=\d{3}\b)", "", number) for number in _NUMBER.findall(spelt)}


def _negated(text: str) -> bool:
    return bool(_NEGATION.search(text.casefold()))


@cache
def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    try:
        return Stemmer(language).stemWords
    except KeyError:
        return list
