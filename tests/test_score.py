import json

import pytest
from tiny import labelled

from qa.data.predictions import read_predictions, write_csv
from qa.evaluate.metrics import grade, normalize, score_sets


def test_normalization_order():
    # Punctuation goes first, so "the-end" is one word and keeps its article.
    assert normalize(" The  U.S. a-n An’apple the-end") == ["us", "’apple", "theend"]


@pytest.mark.parametrize(
    ("prediction", "golds", "squad2", "f1", "exact"),
    [
        ("the red red fox", ["red fox den"], False, 2 * 2 / 6, 0),
        ("Fox!", ["a wolf", "the fox"], False, 1, 1),
        ("the", ["a"], False, 0, 1),
        ("the", ["a"], True, 1, 1),
        ("", ["the", "fox"], False, 0, 1),
        ("", ["the", "fox"], True, 0, 0),
        ("", [], True, 1, 1),
        ("fox", [], True, 0, 0),
        (None, [], True, 0, 0),
    ],
)
def test_hand_worked_grades(prediction, golds, squad2, f1, exact):
    assert grade(prediction, golds, squad2)[:2] == (pytest.approx(f1), exact)


def test_questions_are_pooled_and_missing_ones_counted():
    first = [labelled("q", "x y", "x", "1"), labelled("q", "x y", None, "2"), labelled("q", "x y", None, "3")]
    result = score_sets({"one": first, "two": [labelled("q", "x y", "x y", "4")]}, {"1": "x", "2": "", "4": "y"})
    assert result["f1"] == pytest.approx(100 * (1 + 1 + 0 + 2 / 3) / 4)
    assert (result["exact_match"], result["missing"], result["avna"]) == (50, 1, 75)
    assert result["no_answer"] == {"f1": 50, "exact_match": 50, "questions": 2}
    assert "no_answer" not in result["sets"]["two"]


def test_an_unlabelled_set_has_no_score():
    result = score_sets({"one": [labelled("q", "x")._replace(labelled=False)]}, {"q": "x"})
    assert (result["f1"], result["exact_match"], result["questions"]) == (None, None, 1)


def test_csv_keeps_formulas_as_text_and_reads_back(tmp_path):
    predictions = {"a": "=1+1", "b": "", "-c": 'x, "y"\nz', "d": "NA", "e": "'tis"}
    write_csv(predictions, tmp_path / "p.csv")
    assert "a,'=1+1" in (tmp_path / "p.csv").read_text()
    assert read_predictions(tmp_path / "p.csv") == predictions


def test_score_command(qa, tmp_path):
    (gold := tmp_path / "gold.csv").write_text(
        "id,question,context,answer\n1,Who?,A red fox.,red fox\n2,Who?,An owl.,owl\n"
    )
    (predictions := tmp_path / "p.json").write_text('{"1": "fox", "9": "x"}')
    status, out, err = qa("score", gold, predictions)
    result = json.loads(out)
    assert (status, result["f1"], result["unknown_ids"]) == (0, pytest.approx(100 / 3), 1)
    assert "1 questions have no prediction" in err

    predictions.write_text('{"9": "x"}')
    status, out, err = qa("score", gold, predictions)
    assert (status, out) == (1, "")
    assert "none of its ids" in err
