"""Rebuild passages from their round trips, and find each answer again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import regex

from qa.data.example import Example, Span
from qa.text.sentences import pieces

# Punctuation marks are words of their own, as are the characters of scripts that use no spaces.
_WORD = regex.compile(r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.VERSION1)


class Paraphrase(NamedTuple):
    example: Example
    source_id: str
    repeat: int
    similarity: float


def similarity(first: str, second: str) -> float:
    """Dice's coefficient on character 2-grams."""
    a, b = _bigrams(first), _bigrams(second)
    return 2 * (a & b).total() / (a.total() + b.total())


def find_answer(answer: str, sentence: str, candidates: int) -> tuple[Span, float] | None:
    """The span of `sentence` that is most like `answer`; ties go to the shorter, then the earlier."""
    words, ends = list(_WORD.finditer(sentence)), _WORD.findall(answer)

    def likeliest(target: str) -> list[int]:
        return sorted(range(len(words)), key=lambda i: -similarity(words[i][0], target))[:candidates]

    firsts, lasts = likeliest(ends[0]), likeliest(ends[-1])
    ranges = [(words[i].start(), words[j].end()) for i in firsts for j in lasts if i <= j]
    scored = [(Span(sentence[a:b], a), similarity(sentence[a:b], answer)) for a, b in ranges]
    return min(scored, key=lambda pair: (-pair[1], len(pair[0].text), pair[0].start), default=None)


def relabel(
    examples: Sequence[Example],
    trips: Mapping[str, Any],
    *,
    pivot: str,
    language: str,
    candidates: int,
    min_similarity: float,
) -> tuple[list[Paraphrase], dict[str, int]]:
    """Make one paraphrase per example and repeat; count those kept, duplicate and dropped."""
    counts = {"kept": 0, "duplicate": 0, "dropped": 0}
    tables = [dict(zip(trips["sentences"], texts, strict=True)) for texts in trips["repeats"]]
    seen = {(example.question, example.context) for example in examples}
    kept = []
    for example in examples:
        ranges = pieces(example, language)
        for repeat, table in enumerate(tables):
            context, (start, end) = _rejoin(example, ranges, table)
            if (example.question, context) in seen:
                counts["duplicate"] += 1
                continue
            answers: tuple[Span, ...] = ()
            score = 1.0
            if example.answers:
                found = find_answer(example.answers[0].text, context[start:end], candidates)
                if found is None or found[1] < min_similarity:
                    counts["dropped"] += 1
                    continue
                answers, score = (Span(found[0].text, start + found[0].start),), found[1]
            seen.add((example.question, context))
            made = example._replace(
                id=f"{example.id}/{pivot}/{repeat}",
                context=context,
                answers=answers,
                references=tuple(answer.text for answer in answers),
            )
            kept.append(Paraphrase(made, example.id, repeat, score))
    return kept, counts | {"kept": len(kept)}


def _rejoin(example: Example, ranges: list[tuple[int, int]], table: Mapping[str, str]) -> tuple[str, tuple[int, int]]:
    """The new passage, with the old spacing, and where the answer's sentence now lies."""
    context, position, home = "", 0, (0, 0)
    for start, end in ranges:
        sentence = example.context[start:end]
        context += example.context[position:start]
        new = table.get(sentence) or sentence
        if example.answers and start <= example.answers[0].start < end:
            home = (len(context), len(context) + len(new))
        context, position = context + new, end
    return context + example.context[position:], home


def _bigrams(text: str) -> Counter[str]:
    padded = f" {text.lower()} "
    return Counter(padded[i : i + 2] for i in range(len(padded) - 1))
