"""Fit a decoder's temperature, null threshold and confidence, on validation data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize

from qa.config.schema import DecoderSettings
from qa.data.example import Example
from qa.errors import UserError
from qa.evaluate.metrics import grade
from qa.inference.answers import Decoder
from qa.inference.confidence import Calibration, Trade, log_odds, rescale
from qa.text.window import Scored

Question = tuple[Example, Sequence[Scored]]
TEMPERATURE_RANGE = (0.05, 20.0)
FEWEST = 10  # Questions that confidence is fitted on.
TRADES = 200  # The most that a card stores.


def calibrate(settings: DecoderSettings, allow_null: bool, questions: Callable[[], Iterable[Question]]) -> Decoder:
    """Turn settings into a decoder. `questions` is called only for what is to be fitted."""
    decoder = Decoder(**settings.model_dump(), allow_null=allow_null)
    decoder = replace(decoder, threshold=0.0) if settings.threshold == "tune" else decoder
    if settings.temperature == "fit":
        decoder = replace(decoder, temperature=fit_temperature(decoder, questions()))
    if settings.threshold == "tune" and allow_null:
        decoder = replace(decoder, threshold=tune_threshold(decoder, questions()))
    return decoder


def fit_temperature(decoder: Decoder, questions: Iterable[Question]) -> float:
    """Minimise -log q(gold), skipping golds that are not candidates."""
    gaps = []
    for example, scored in questions:
        spans = decoder.spans(scored, example.context)
        null = spans.null - decoder.threshold if decoder.allow_null else -np.inf
        gold = null if example.unanswerable else -np.inf
        for window, *_ in scored:
            if window.start and (extra := window.end - window.start) < decoder.max_answer_tokens:
                gold = spans.scores[window.first_token + window.start - window.context_start, extra]
        if gold > -np.inf:
            scores = np.append(spans.scores, null)
            gaps.append((scores[scores > -np.inf] - gold).astype(np.float32))
    if not gaps:
        raise UserError("decoder.temperature: no validation answer is among the candidates, so none can be fitted.")

    def slope(temperature: float) -> float:
        weights = (np.exp((gap - gap.max()) / temperature) for gap in gaps)
        return sum(float(weight @ gap / weight.sum()) for weight, gap in zip(weights, gaps, strict=True))

    # The loss is convex in 1 / T, so its slope changes sign once.
    low, high = TEMPERATURE_RANGE
    for _ in range(20):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if slope(middle) > 0 else (low, middle)
    return round(float(low * high) ** 0.5, 4)


def tune_threshold(decoder: Decoder, questions: Iterable[Question]) -> float:
    """The threshold with the best F1; of equals, the nearest to zero."""
    rows = []
    for example, scored in questions:
        answers, _, margins = decoder.rank(scored, example.context)
        if answers:
            span, null = (grade(text, example.references, True).f1 for text in (answers[0].text, ""))
            rows.append((margins[0], span - null))
    if not rows:
        return 0.0
    margin, gain = np.array(sorted(rows)).T
    options = np.concatenate([[0.0, margin[0] - 1], (margin[1:] + margin[:-1]) / 2, [margin[-1] + 1]])
    totals = np.concatenate([[0], np.cumsum(gain)])[np.searchsorted(margin, options, side="right")]
    return float(min(options[totals >= totals.max() - 1e-9], key=abs))


def fit_confidence(decoder: Decoder, questions: Iterable[Question]) -> Calibration | None:
    """Platt scaling of the first answer's probability, for spans and for null. Right means an exact match."""
    firsts = [(decoder.decode(scored, example.context)[0], example) for example, scored in questions]
    if len(firsts) < FEWEST:
        return None
    scores = np.array([answer.score for answer, _ in firsts])
    right = np.array([grade(answer.text, example.references, True).exact_match for answer, example in firsts])
    is_span = np.array([bool(answer.text) for answer, _ in firsts])
    span, null = (_fit_line(scores[own], right[own]) for own in (is_span, ~is_span))
    confidence = rescale(scores[is_span], span)
    # The fitted chances, being smooth, foretell accuracy on new questions better than the few outcomes at a cut do.
    return Calibration(span, null, len(firsts), trades(confidence, confidence, len(firsts)))


def trades(scores: NDArray[Any], right: NDArray[Any], questions: int) -> list[Trade]:
    """Accuracy against the share answered, as ever lower `scores` of the answers given are let through."""
    order = np.argsort(-scores)
    accuracy = np.cumsum(right[order]) / np.arange(1, len(order) + 1)
    # Equal scores pass together.
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    kept = ends[np.unique(np.linspace(0, len(ends) - 1, min(len(ends), TRADES)).round().astype(int))]
    return [Trade(float(scores[order[i]]), float(accuracy[i]), (i + 1) / questions) for i in kept.tolist()]


def _fit_line(scores: NDArray[Any], right: NDArray[Any]) -> list[float]:
    """Logistic regression on the log odds. Its prior leaves scores as they are, which a few questions need."""
    features, unchanged = np.stack([log_odds(scores), np.ones(len(scores))], 1), np.array([1.0, 0.0])

    def loss(line: NDArray[Any]) -> float:
        logits = features @ line
        return float((np.logaddexp(0, logits) - right * logits).sum() + ((line - unchanged) ** 2).sum() / 2)

    # A slope above zero keeps the answers' order.
    return minimize(loss, unchanged, bounds=[(0.01, None), (None, None)]).x.round(4).tolist()
