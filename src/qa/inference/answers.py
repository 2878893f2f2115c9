"""Rank one question's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from qa.config.registry import DECODERS, load
from qa.inference.confidence import Calibration
from qa.inference.spans import Spans, gather_spans
from qa.text.window import Scored


@dataclass(frozen=True)
class Answer:
    """`context[start:end] == text`. The null answer has empty text and `start == end == 0`."""

    text: str
    start: int
    end: int
    score: float  # The probability that it is right. No answer's exceeds that of the one before it.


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
    rule: str = "published"
    calibration: Calibration | None = None
    min_score: float = 0.0  # A first answer that scores less is withheld.

    @property
    def chooser(self) -> Any:
        return load(DECODERS[self.method])

    @property
    def practical(self) -> bool:
        return self.rule == "practical" and not self.chooser.stand_in

    def decode(self, scored: Sequence[Scored], context: str, top_k: int = 1) -> list[Answer]:
        """The `top_k` best answers, which neither overlap nor repeat; fewer only if the passage has no more."""
        answers, null, margins = self.rank(scored, context, top_k)
        if not answers or (self.allow_null and not self.chooser.stand_in):
            answers.insert(sum(margin <= self.threshold for margin in margins), null)
        scores = [answer.score for answer in answers]
        if self.calibration and margins:
            scores = self.calibration.apply(scores, bool(answers[0].text))
        if answers[0].text and scores[0] < self.min_score:
            return [replace(null, score=1 - scores[0])]
        # A decoder may prefer an answer to a likelier one, and the scores must not contradict it.
        capped = accumulate(scores, min)
        return [replace(answer, score=score) for answer, score in zip(answers, capped, strict=True)][:top_k]

    def spans(self, scored: Sequence[Scored], context: str) -> Spans:
        return gather_spans(scored, context, self.max_answer_tokens, self.practical)

    def rank(self, scored: Sequence[Scored], context: str, top_k: int = 1) -> Ranking:
        spans = self.spans(scored, context)
        null = Answer("", 0, 0, float(self.allow_null))
        if (best := spans.scores.max(initial=-np.inf)) == -np.inf:
            return Ranking([], null, [])
        weights = np.exp((spans.scores - best) / self.temperature)
        null_logit = (spans.null - self.threshold - best) / self.temperature if self.allow_null else -np.inf
        log_total = np.logaddexp(np.log(weights.sum()), null_logit)
        repeats = spans.repeats(weights)
        for first, *others in repeats.values() if self.practical else ():
            # An answer competes once, at its likeliest place, with the weight of them all.
            for other in others:
                weights[first] += weights[other]
                weights[other], spans.scores[other] = 0, -np.inf
            if others:
                spans.scores[first] = best + self.temperature * np.log(weights[first])

        answers: dict[str, Answer] = {}
        margins, taken = [], bytearray(len(context))
        for place, merit in self.chooser(scored, spans, weights, self.temperature):
            start, end = spans.characters(place)
            if taken.find(1, start, end) >= 0 or (wording := spans.wording(place)) in answers:
                continue
            places = {place, *repeats.get(wording, ())}
            score = sum(weights[own] for own in places) * np.exp(-log_total)
            answers[wording] = Answer(context[start:end], start, end, min(float(score), 1.0))
            margins.append(spans.null - float(merit))
            if len(answers) == top_k:
                break
            for start, end in map(spans.characters, places):
                taken[start:end] = b"\1" * (end - start)
        return Ranking(list(answers.values()), replace(null, score=float(np.exp(null_logit - log_total))), margins)
