"""Rebuild passages from their round trips, and find each answer again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import regex

from qa.augment.fidelity import LEAST_AGREEMENT, agreement, is_still, words
from qa.data.example import Example, Span
from qa.text.sentences import Range, answer_piece, pieces

# Punctuation marks are words of their own, as are the characters of scripts that use no spaces.
_WORD = regex.compile(r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.VERSION1)
COUNTS = (
    "kept",
    "duplicate",
    "dropped",
    "answer_sentence_reworded",
    "answer_sentence_left_as_written",
    "unfaithful_sentences_left_as_written",
)


class Paraphrase(NamedTuple):
    example: Example
    source_id: str
    repeat: int
    similarity: float
    reworded: bool  # The answer's own sentence is.


class Version(NamedTuple):
    """A rewording of the answer's sentence, with the answer's place in it."""

    sentence: str
    label: Span
    similarity: float


def similarity(first: str, second: str) -> float:
    """Dice's coefficient on character 2-grams."""
    a, b = _bigrams(first), _bigrams(second)
    return 2 * (a & b).total() / (a.total() + b.total())


def find_answer(answer: str, sentence: str, candidates: int) -> tuple[Span, float] | None:
    """The span of `sentence` that is most like `answer`; ties go to the shorter, then the earlier."""
    found, ends = list(_WORD.finditer(sentence)), _WORD.findall(answer)

    def likeliest(target: str) -> list[int]:
        return sorted(range(len(found)), key=lambda i: -similarity(found[i][0], target))[:candidates]

    firsts, lasts = likeliest(ends[0]), likeliest(ends[-1])
    ranges = [(found[i].start(), found[j].end()) for i in firsts for j in lasts if i <= j]
    scored = [(Span(sentence[a:b], a), similarity(sentence[a:b], answer)) for a, b in ranges]
    return min(scored, key=lambda pair: (-pair[1], len(pair[0].text), pair[0].start), default=None)


@dataclass
class Relabeller:
    """Makes one paraphrase for each example and repeat, and counts what becomes of each."""

    trips: Mapping[str, Any]  # From `round_trips`.
    pivot: str
    language: str
    candidates: int
    min_similarity: float

    def __post_init__(self) -> None:
        self.counts = dict.fromkeys(COUNTS, 0)
        self.refused: list[dict[str, str]] = []  # Where no round trip of the answer's sentence would do.
        rows = zip(self.trips["sentences"], *self.trips["repeats"], strict=True)
        self.table = {sentence: own for sentence, *own in rows}
        self.agreement = cache(partial(agreement, language=self.language))

    def __call__(self, examples: Sequence[Example]) -> Iterator[Paraphrase]:
        seen = {(example.question, example.context) for example in examples}
        for example in examples:
            ranges = pieces(example, self.language)
            home = answer_piece(example, ranges)
            versions = self._versions(example, home) if home else []
            for repeat in range(len(self.trips["repeats"])):
                # An answer's sentence that has no good round trip left stays as it was.
                version = versions[repeat] if repeat < len(versions) else None
                context, answers = self._rejoin(example, ranges, repeat, home, version)
                if (example.question, context) in seen:
                    self.counts["dropped" if home and not versions else "duplicate"] += 1
                    continue
                seen.add((example.question, context))
                self.counts["kept"] += 1
                if home:
                    self.counts["answer_sentence_reworded" if version else "answer_sentence_left_as_written"] += 1
                made = example._replace(
                    id=f"{example.id}/{self.pivot}/{repeat}",
                    context=context,
                    answers=answers,
                    references=tuple(answer.text for answer in answers),
                )
                yield Paraphrase(made, example.id, repeat, version.similarity if version else 1.0, bool(version))

    def _versions(self, example: Example, home: Range) -> list[Version]:
        """The rewordings of the answer's sentence in which it survives, the most faithful first."""
        sentence, answer = example.context[slice(*home)], example.answers[0].text
        tried = [*self.table.get(sentence, ()), *self.trips["spares"].get(sentence, ())]
        rewordings = [text for text in dict.fromkeys(tried) if text and words(text) != words(sentence)]
        versions = []
        for text in rewordings:
            found = self._faithful(sentence, text) and find_answer(answer, text, self.candidates)
            if found and found[1] >= self.min_similarity and is_still(answer, found[0].text, self.language):
                versions.append(Version(text, *found))
        if rewordings and not versions:
            self.refused.append(
                {"question": example.question, "answer": answer, "sentence": sentence, "round_trip": rewordings[0]}
            )
        return sorted(versions, key=lambda own: -own.similarity - self.agreement(sentence, own.sentence))

    def _rejoin(
        self, example: Example, ranges: list[Range], repeat: int, home: Range | None, version: Version | None
    ) -> tuple[str, tuple[Span, ...]]:
        """The new passage, with the old spacing and markup, and its answer."""
        context, position = "", 0
        answers: tuple[Span, ...] = ()
        for start, end in ranges:
            context += example.context[position:start]
            sentence, position = example.context[start:end], end
            if (start, end) == home:
                old = example.answers[0]
                sentence, label, _ = version or (sentence, Span(old.text, old.start - start), 1.0)
                answers = (Span(label.text, len(context) + label.start),)
            elif sentence in self.table and (trip := self.table[sentence][repeat]):
                faithful = self._faithful(sentence, trip)
                self.counts["unfaithful_sentences_left_as_written"] += not faithful
                sentence = trip if faithful else sentence
            context += sentence
        return context + example.context[position:], answers

    def _faithful(self, sentence: str, trip: str) -> bool:
        return self.agreement(sentence, trip) >= LEAST_AGREEMENT


def _bigrams(text: str) -> Counter[str]:
    padded = f" {text.lower()} "
    return Counter(padded[i : i + 2] for i in range(len(padded) - 1))
