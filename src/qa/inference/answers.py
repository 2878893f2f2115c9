"""Rank one question's answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from qa.inference.decoders.consensus import VOTERS, by_agreement
from qa.inference.decoders.course import course_span
from qa.inference.decoders.expected_f1 import expected_f1
from qa.inference.spans import Table, gather_spans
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
        if self.method == "course":
            return answers or [Answer("empty", 0, 0, 0.0)]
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
        merit = spans.scores
        if self.method == "expected_f1":
            # On the scale of the scores, so that one threshold rule serves both decoders.
            gains = np.maximum(expected_f1(weights), np.finfo(float).tiny)
            # Rounded, or the running sums' error would decide ties.
            merit = np.where(merit > -np.inf, best + self.temperature * np.log(gains).round(10), -np.inf)
        order = self._order(scored, merit)
        if self.method == "consensus":
            voters = list(islice(order, VOTERS))
            texts = [context[slice(*spans.characters(*span))] for span in voters]
            winners = [voters[i] for i in by_agreement(texts, [weights[span] for span in voters])]
            # Scores go with the places, so the vote decides which answer is given, and never whether one is.
            merit = merit.copy()
            merit[tuple(zip(*winners, strict=True))] = [spans.scores[span] for span in voters]
            order = chain(winners, order)
        answers: dict[str, Answer] = {}
        margins = []
        for first, extra in order:
            start, end = spans.characters(first, extra)
            if (text := context[start:end]) not in answers:
                answers[text] = Answer(text, start, end, float(weights[first, extra] * np.exp(-log_total)))
                margins.append(spans.null - float(merit[first, extra]))
            if len(answers) == top_k:
                break
        return Ranking(list(answers.values()), replace(null, score=float(np.exp(null_logit - log_total))), margins)

    def _order(self, scored: Sequence[Scored], merit: Table) -> Iterator[tuple[int, int]]:
        if self.method == "course":
            yield from filter(None, [course_span(scored, self.max_answer_tokens)])
            return
        flat = merit.ravel()
        # The study's expected-F1 search gives ties to the last span.
        ties = -1 if self.method == "expected_f1" else 1
        ceiling, wanted = np.inf, 1
        # Sorting every span of a long passage would cost more than the model did.
        while ceiling > -np.inf:
            floor = flat.max() if wanted == 1 else np.partition(flat, -min(wanted, flat.size))[-min(wanted, flat.size)]
            found = np.flatnonzero((flat >= floor) & (flat < ceiling) & (flat > -np.inf))[::ties]
            for index in found[np.argsort(-flat[found], kind="stable")].tolist():
                yield divmod(index, merit.shape[1])
            ceiling, wanted = (floor if wanted < flat.size else -np.inf), wanted * 64
