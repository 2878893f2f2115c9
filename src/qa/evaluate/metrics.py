"""Exact match and F1, by the official MRQA and SQuAD 2.0 rules."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from qa.data.example import Example

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


class Grade(NamedTuple):
    """One question's scores, each from 0 to 1."""

    f1: float
    exact_match: float
    answerable: bool
    answered: bool | None  # None where the prediction is missing.


def normalize(text: str) -> list[str]:
    return _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def word_f1(predicted: Sequence[str], gold: Sequence[str]) -> float:
    shared = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared / (len(predicted) + len(gold)) if shared else 0.0


def grade(prediction: str | None, references: Sequence[str], squad2_rules: bool) -> Grade:
    if prediction is None:
        return Grade(0.0, 0.0, bool(references), None)
    words, golds = normalize(prediction), [normalize(text) for text in references]
    if squad2_rules:
        golds = [gold for gold in golds if gold] or [[]]
    exact = float(words in golds)
    f1 = exact if exact and (words or squad2_rules) else max(word_f1(words, gold) for gold in golds)
    return Grade(f1, exact, bool(references), prediction != "")


def has_unanswerable(examples: Sequence[Example]) -> bool:
    return any(example.unanswerable for example in examples)


def grade_set(examples: Sequence[Example], predictions: Mapping[str, str]) -> list[Grade]:
    """Grade a labelled set: by SQuAD 2.0's rules if it has unanswerable questions, else by MRQA's."""
    squad2_rules = has_unanswerable(examples)
    return [grade(predictions.get(example.id), example.references, squad2_rules) for example in examples]


def summarize(grades: Sequence[Grade]) -> dict[str, Any]:
    """Pool questions into scores from 0 to 100."""
    summary = _means(grades) | {"missing": sum(g.answered is None for g in grades)}
    if not all(g.answerable for g in grades):
        summary["has_answer"] = _means([g for g in grades if g.answerable])
        summary["no_answer"] = _means([g for g in grades if not g.answerable])
        summary["avna"] = 100 * sum(g.answered == g.answerable for g in grades) / len(grades)
    return summary


def score_sets(sets: Mapping[str, Sequence[Example]], predictions: Mapping[str, str]) -> dict[str, Any]:
    """Scores over all labelled sets, and under `sets` for each. An unlabelled set's are null."""
    grades = {name: grade_set(rows, predictions) if rows[0].labelled else [] for name, rows in sets.items()}
    pooled = summarize([g for own in grades.values() for g in own])
    each = {name: summarize(own) | {"questions": len(sets[name])} for name, own in grades.items()}
    total = sum(map(len, sets.values()))
    return pooled | {"questions": total, "unlabelled": total - pooled["questions"], "sets": each}


def _means(grades: Sequence[Grade]) -> dict[str, Any]:
    return {
        "f1": 100 * sum(g.f1 for g in grades) / len(grades) if grades else None,
        "exact_match": 100 * sum(g.exact_match for g in grades) / len(grades) if grades else None,
        "questions": len(grades),
    }
