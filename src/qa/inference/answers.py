"""Rank one question's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from qa.config.registry import DECODERS, load
from qa.inference.spans import gather_spans
from qa.text.window import Scored


@dataclass(frozen=True)
class Answer:
    """`context[start:end] == text`. The null answer has empty text and `start == end == 0`."""

    text: str
    start: int
    end: int
    score: float  # A probability, over every span of the whole passage and, where allowed, null.


class Ranking(NamedTuple):
    answers: list[Answer]  # Spans only, best first.
    null: Answer
    margins: list[float]  # Null outranks an answer whose margin is above the threshold.


@dataclass(frozen=True)
class Decoder:
    method: str
    max_answer_tokens: int
    threshold: float
    temperature: float
    allow_null: bool

    def decode(self, scored: Sequence[Scored], context: str, top_k: int = 1) -> list[Answer]:
        """The `top_k` best answers with distinct texts; fewer only if the passage has no more."""
        answers, null, margins = self.rank(scored, context, top_k)
        if stand_in := load(DECODERS[self.method]).stand_in:
            return answers or [Answer(stand_in, 0, 0, 0.0)]
        if self.allow_null or not answers:
            answers.insert(sum(margin <= self.threshold for margin in margins), null)
        return answers[:top_k]

    def rank(self, scored: Sequence[Scored], context: str, top_k: int = 1) -> Ranking:
        spans = gather_spans(scored, self.max_answer_tokens)
        null = Answer("", 0, 0, float(self.allow_null))
        if (best := spans.scores.max(initial=-np.inf)) == -np.inf:
            return Ranking([], null, [])
        weights = np.exp((spans.scores - best) / self.temperature)
        null_logit = (spans.null - self.threshold - best) / self.temperature if self.allow_null else -np.inf
        log_total = np.logaddexp(np.log(weights.sum()), null_logit)
        answers: dict[str, Answer] = {}
        margins = []
        for first, extra, merit in load(DECODERS[self.method])(scored, context, spans, weights, self.temperature):
            start, end = spans.characters(first, extra)
            if (text := context[start:end]) not in answers:
                answers[text] = Answer(text, start, end, float(weights[first, extra] * np.exp(-log_total)))
                margins.append(spans.null - merit)
            if len(answers) == top_k:
                break
        return Ranking(list(answers.values()), replace(null, score=float(np.exp(null_logit - log_total))), margins)
