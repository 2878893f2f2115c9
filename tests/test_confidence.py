import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from test_decode import BEST, CONTEXT, HEAD, scored
from tiny import labelled

from qa import Reader, UserError
from qa.evaluate.calibration import fit_confidence, trades
from qa.inference.card import write_card
from qa.inference.confidence import Calibration
from qa.paths import SAMPLE

DECODER = replace(BEST, max_answer_tokens=1, allow_null=True)


def boastful(seed, count):
    """One span against null. The model's log odds are three times the true ones, and its spans are worse still."""
    random = np.random.default_rng(seed)
    for lead in random.normal(0, 8, count):
        answerable = random.random() < 1 / (1 + np.exp(-(lead / 3 - 0.7 * (lead > 0))))
        yield labelled("q", CONTEXT, "w00" if answerable else None), [scored([[0, 0]] * HEAD + [[lead, 0], [0, 0]])]


def outcomes(decoder, questions):
    """Each first answer's score, whether it is right, and whether it is a span."""
    firsts = [(decoder.decode(own, CONTEXT)[0], example) for example, own in questions]
    return np.array([(a.score, bool(a.text) == bool(e.references), bool(a.text)) for a, e in firsts]).T


def test_fitted_scores_and_a_requested_accuracy_hold_on_new_questions():
    fitted, new = fit_confidence(DECODER, boastful(0, 1500)), list(boastful(1, 1500))
    assert (fitted.span[0], fitted.null[0]) == pytest.approx((1 / 3, 1 / 3), abs=0.08)
    score, right, _ = outcomes(replace(DECODER, calibration=fitted), new)
    assert np.abs(np.bincount(np.digitize(score, [0.7, 0.9]), right - score)).sum() / len(new) < 0.04
    trade = fitted.trade(0.9)
    _, right, given = outcomes(replace(DECODER, calibration=fitted, min_score=trade.score), new)
    assert (right[given > 0].mean(), given.mean()) == pytest.approx((0.9, trade.answered), abs=0.04)


def test_too_few_questions_fit_nothing_and_a_few_promise_no_certainty():
    assert fit_confidence(DECODER, boastful(0, 9)) is None
    question = labelled("q", CONTEXT, "w00"), [scored([[0, 0]] * HEAD + [[0.5, 0], [0, 0]])]
    with pytest.raises(UserError, match=r"min_accuracy: 0\.99 is out of this model's reach"):
        fit_confidence(DECODER, [question] * 12).trade(0.99)


def test_trades_by_hand():
    found = trades(np.array([0.5, 0.9, 0.7, 0.7]), np.array([0, 1, 1, 0]), questions=5)
    assert found == [(0.9, 1, 0.2), (0.7, 2 / 3, 0.6), (0.5, 0.5, 0.8)]
    assert trades(np.array([]), np.array([]), 5) == []


def test_the_other_answers_share_what_the_first_leaves():
    halved = Calibration(span=(1, np.log(1 / 4)), null=(1, 0), questions=99)
    assert halved.apply([0.8, 0.1, 0.05], is_span=True) == pytest.approx([0.5, 0.25, 0.125])


def test_a_reader_follows_the_cards_calibration(encoders, tmp_path, qa):
    shutil.copytree(encoders(), tmp_path, dirs_exist_ok=True)
    decoder = {"method": "best", "max_answer_tokens": 30, "threshold": 0.0, "temperature": 1.0, "allow_null": False}
    # Every first answer scores 0.5.
    fitted = Calibration((0, 0), (1, 0), 40, [(0.8, 0.9, 0.25), (0.4, 0.6, 1.0)])
    shape = {"architecture": "transformer", "head": "linear"}
    write_card({"shape": shape, "knows_null": False, "decoder": decoder, "calibration": asdict(fitted)}, tmp_path)
    (answer,) = Reader.load(tmp_path, min_accuracy=0.6).answer("Who?", "The water rose.")
    assert answer.text and answer.score == pytest.approx(0.5)
    with pytest.raises(UserError, match="other decoding options"):
        Reader.load(tmp_path, min_accuracy=0.6, allow_null=True)
    status, out, err = qa("predict", "--model", tmp_path, "--min-accuracy", 0.9, SAMPLE / "data/news.json")
    assert (status, set(json.loads(out).values())) == (0, {""})
    assert "answers 25% of the 40 validation questions" in err and "Answered 0 of" in err
