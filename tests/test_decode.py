from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import labelled

from qa.config.registry import DECODERS
from qa.evaluate.calibration import fit_temperature, tune_threshold
from qa.inference.answers import Decoder
from qa.inference.decoders.expected_f1 import expected_f1
from qa.text.window import Scored, Window

HEAD = 3  # [CLS] question [SEP]
CONTEXT = " ".join(f"w{i:02}" for i in range(99))
BEST = Decoder("best", 30, 0.0, 1.0, allow_null=False)
RULES = ["published", "practical"]


def scored(logits, first=0, label=(0, 0)):
    """A window over CONTEXT's words from `first`; `logits` has a row for [CLS] and the final [SEP] too."""
    count = len(logits) - HEAD - 1
    starts = 4 * np.arange(first, first + count)
    window = Window(
        0, 1, 2, HEAD, HEAD + count, first, 0, *label, np.zeros(len(logits)), np.stack([starts, starts + 3], 1)
    )
    return Scored(window, np.array(logits, np.float32))


def random_windows(seed, size=12, step=7, count=3):
    random = np.random.default_rng(seed)
    return [scored(2 * random.normal(size=(HEAD + size + 1, 2)), step * i) for i in range(count)]


def tokens(answer):
    return answer.start // 4, answer.end // 4


def all_spans(windows, longest, lead=False):
    spans = {}
    for window, scores, *_ in windows:
        for s in range(window.context_start, window.context_end):
            for e in range(s, min(s + longest, window.context_end)):
                key = (s - HEAD + window.first_token, e - HEAD + window.first_token)
                score = float(scores[s, 0]) + float(scores[e, 1]) - lead * sum(scores[0].tolist())
                spans[key] = max(spans.get(key, -np.inf), score)
    return spans, 0 if lead else min(float(scores[0, 0]) + float(scores[0, 1]) for _, scores, *_ in windows)


def algorithm_1(q, s, e):
    return sum(p * 2 * max(0, min(e, b) - max(s, a) + 1) / (e - s + b - a + 2) for (a, b), p in q.items())


@given(st.integers(0, 999), st.integers(1, 15), st.booleans(), st.floats(-4, 4), st.sampled_from(RULES))
def test_best_equals_brute_force(seed, longest, allow_null, threshold, rule):
    windows = random_windows(seed)
    spans, null = all_spans(windows, longest, lead=rule == "practical")
    if allow_null:
        spans[0, -1] = null - threshold
    total = np.exp(list(spans.values())).sum()
    wanted = []
    for s, e in sorted(spans, key=spans.get, reverse=True):
        wanted += [(s, e)] * all(e < a or s > b for a, b in wanted)
    answers = Decoder("best", longest, threshold, 1.0, allow_null, rule).decode(windows, CONTEXT, 99)
    assert [tokens(answer) if answer.text else (0, -1) for answer in answers] == wanted
    assert [answer.score for answer in answers] == pytest.approx([np.exp(spans[key]) / total for key in wanted])


@given(st.integers(0, 999), st.integers(1, 12), st.booleans(), st.sampled_from([0.5, 1.0, 3.0]))
def test_expected_f1_equals_brute_force(seed, longest, allow_null, temperature):
    windows = random_windows(seed, size=8, step=5, count=2)
    for window in windows:
        window.scores[0] += 2
    spans, null = all_spans(windows, longest)
    q = {key: np.exp(score / temperature) for key, score in spans.items()}
    gains = {key: algorithm_1(q, *key) for key in q}
    (answer,) = Decoder("expected_f1", longest, 0.5, temperature, allow_null).decode(windows, CONTEXT)
    if allow_null and np.exp((null - 0.5) / temperature) > max(gains.values()):
        assert answer.text == ""
    else:
        assert gains[tokens(answer)] == pytest.approx(max(gains.values()), rel=1e-9)


def test_the_studys_example():
    start = np.array([0.19, 0.2, 0.2, 0.2, 0.21, 0, 0, 0, 0, 0])
    end = np.append(start[::-1], np.zeros(10))
    gains = expected_f1(np.array([[start[s] * end[s + n] for n in range(10)] for s in range(10)]))
    assert (gains[4, 1], gains[2, 5]) == pytest.approx((0.542984, 0.790546), abs=1e-6)

    logits = np.zeros((HEAD + 11, 2))
    logits[HEAD:-1] = np.log(np.stack([start, start[::-1]], 1) + 1e-30)
    assert tokens(BEST.decode([scored(logits)], CONTEXT)[0]) == (4, 5)
    assert tokens(replace(BEST, method="expected_f1").decode([scored(logits)], CONTEXT)[0]) == (2, 7)


@given(st.integers(0, 999))
def test_course_follows_the_starter_code(seed):
    windows, candidates = random_windows(seed, size=45, step=20, count=2), []
    for window, scores, *_ in windows:
        last = window.context_end - 1
        starts, ends = (np.argsort(scores[:last, side])[-20:] for side in (0, 1))
        candidates += [
            (scores[s, 0] + scores[e, 1], (s - HEAD + window.first_token, e - HEAD + window.first_token))
            for s in starts
            for e in ends
            if s >= HEAD and e > s and e - s + 1 <= 30
        ]
    assert tokens(replace(BEST, method="course").decode(windows, CONTEXT)[0]) == max(candidates)[1]


def test_consensus_adds_up_an_answer_that_occurs_twice():
    context = "Ada Bob ADA"
    window = scored([[-9, -9]] * HEAD + [[1.9, 1.9], [2, 2], [1.8, 1.8], [-9, -9]])
    best = replace(BEST, max_answer_tokens=1)
    assert [a.text for a in best.decode([window], context, 3)] == ["Bob", "Ada"]
    assert [a.text for a in replace(best, method="consensus").decode([window], context, 3)] == ["Ada", "Bob"]


@given(st.integers(0, 999), st.floats(-9, 0))
def test_consensus_equals_brute_force_and_leaves_null_alone(seed, threshold):
    windows, best = random_windows(seed), replace(BEST, allow_null=True, threshold=threshold)
    spans, _ = all_spans(windows, 30)
    q = {key: np.exp(spans[key]) for key in sorted(spans, key=spans.get)[-40:]}
    theirs, ours = (d.decode(windows, CONTEXT, 60) for d in (best, replace(best, method="consensus")))
    assert bool(ours[0].text) == bool(theirs[0].text)
    # Every word of CONTEXT is different, so word overlap is token overlap.
    winner = next(answer for answer in ours if answer.text)
    assert algorithm_1(q, *tokens(winner)) == pytest.approx(max(algorithm_1(q, *key) for key in q))


def test_a_repeated_answer_scores_the_sum_over_its_places():
    window = scored(np.log([[1e-9, 1]] * HEAD + [[0.3, 1], [0.4, 1], [0.3, 1], [1, 1]]))
    decoder = replace(BEST, max_answer_tokens=1, rule="practical")
    answers = decoder.decode([window], "Ada Bob ADA", 3)
    assert [(a.text, a.start, round(a.score, 6)) for a in answers] == [("Ada", 0, 0.6), ("Bob", 4, 0.4)]


def test_a_place_that_two_windows_hold_is_counted_once():
    windows = [scored(np.zeros((HEAD + 3, 2)), first) for first in (0, 1)]
    answers = replace(BEST, max_answer_tokens=1, rule="practical").decode(windows, CONTEXT, 9)
    assert [answer.score for answer in answers] == pytest.approx([1 / 3] * 3)


@given(st.integers(0, 999), st.sampled_from(list(DECODERS)), st.sampled_from(RULES), st.booleans())
def test_every_decoders_answers_are_apart_and_in_order(seed, method, rule, allow_null):
    context = " ".join(np.random.default_rng(seed).choice(["Ada", "ADA", "Bob", "Cyd", "..."], 99))
    answers = Decoder(method, 4, -3.0, 1.0, allow_null, rule).decode(random_windows(seed), context, 6)
    assert all(context[a.start : a.end] == a.text for a in answers)
    assert all(1 >= one.score >= other.score >= 0 for one, other in pairwise(answers))
    for one, other in combinations(answers, 2):
        assert (one.end <= other.start or other.end <= one.start) and one.text.lower() != other.text.lower()


def test_punctuation_alone_is_no_candidate():
    window = scored([[0, 0]] * HEAD + [[0, 0], [9, 9], [-9, -9], [0, 0]])
    assert BEST.decode([window], "Ada ?!” Bob")[0].text == "?!”"
    assert replace(BEST, rule="practical").decode([window], "Ada ?!” Bob")[0].text == "Ada ?!”"


def test_course_misses_a_one_token_answer():
    window = scored([[0, 0]] * HEAD + [[9, 9], [0, 0], [0, 0]])
    assert BEST.decode([window], CONTEXT)[0].text == "w00"
    assert replace(BEST, method="course").decode([window], CONTEXT)[0].text == ""


def test_span_scores_decode_like_the_logits_that_they_sum():
    windows, summed = random_windows(1), []
    for window, logits, *_ in windows:
        ends = np.append(logits[:, 1], np.zeros(30))
        summed.append(
            Scored(window, np.array([start + ends[s : s + 30] for s, start in enumerate(logits[:, 0])]), True)
        )
    decoder = replace(BEST, allow_null=True)
    assert [a.text for a in decoder.decode(summed, CONTEXT, 50)] == [
        a.text for a in decoder.decode(windows, CONTEXT, 50)
    ]


def test_the_fitted_temperature_recovers_the_true_one():
    random, questions = np.random.default_rng(0), []
    for seed in range(600):
        (window,) = random_windows(seed, size=6, count=1)
        spans, _ = all_spans([window], 30)
        odds = np.exp(np.array(list(spans.values())) / 2.5)
        s, e = list(spans)[random.choice(len(spans), p=odds / odds.sum())]
        questions.append((labelled("q", CONTEXT, "w00"), [scored(window.scores, label=(s + HEAD, e + HEAD))]))
    assert fit_temperature(BEST, questions) == pytest.approx(2.5, rel=0.15)


def test_the_tuned_threshold_separates_what_can_be_separated():
    def question(null, answer):
        return labelled("q", CONTEXT, answer), [scored([[null, 0]] * HEAD + [[0, 0], [0, 0]])]

    decoder = replace(BEST, allow_null=True)
    assert tune_threshold(decoder, [question(1, "w00"), question(2, "w00"), question(4, None)]) == 3
    assert tune_threshold(decoder, [question(-1, "w00"), question(4, None)]) == 0
