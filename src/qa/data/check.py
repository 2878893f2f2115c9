"""Describe what was read from files, and what they share."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations, product
from statistics import median
from typing import Any

from qa.config.published import LONGEST_ANSWER
from qa.data.example import UNPLACED, Example, fingerprint
from qa.errors import UserError, quote


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    passages = {example.context for example in examples}
    answers = [len(example.references[0].split()) for example in examples if example.references]
    return {
        "questions": len(examples),
        "passages": len(passages),
        "labelled": any(example.labelled for example in examples),
        "unanswerable": sum(example.unanswerable for example in examples),
        "repeated_questions": len(examples) - len({(example.question, example.context) for example in examples}),
        "contradicted_questions": len(contradictions(examples)),
        # A word is at least one token, so an answer of more words than the decoder's limit is out of reach.
        "answers_too_long": sum(length > LONGEST_ANSWER for length in answers),
        "words": {
            "passage": _spread([len(passage.split()) for passage in passages]),
            "question": _spread([len(example.question.split()) for example in examples]),
            "answer": _spread(answers),
        },
    }


def contradictions(examples: Iterable[Example]) -> list[tuple[Example, Example]]:
    """For each question that is put twice to one passage with answers that do not overlap: the first such pair."""
    firsts: dict[tuple[str, str], Example] = {}
    found: dict[tuple[str, str], tuple[Example, Example]] = {}
    for example in examples:
        key = " ".join(example.question.lower().split()).rstrip("? "), example.context
        if (first := firsts.setdefault(key, example)) is not example and not _agree(first, example):
            found.setdefault(key, (first, example))
    return list(found.values())


def answer_keys(question: str, references: Iterable[str]) -> set[int]:
    """A question that shares one of these with training can be answered from memory, whatever its passage."""
    return {fingerprint(question, text) for text in references}


def overlaps(files: Mapping[str, Sequence[Example]]) -> list[dict[str, Any]]:
    """For each pair of files that share anything: how many ids, passages, questions on them, and `answer_keys`."""
    key = cache(fingerprint)
    keys: dict[str, dict[str, set[Any]]] = {
        name: {
            "ids": {example.id for example in examples},
            "passages": {key(example.context) for example in examples},
            "questions": {(key(example.question), key(example.context)) for example in examples},
            "answers": {own for example in examples for own in answer_keys(example.question, example.references)},
        }
        for name, examples in (files.items() if len(files) > 1 else ())
    }
    shared = [
        ((a, b), {kind: len(keys[a][kind] & keys[b][kind]) for kind in keys[a]}) for a, b in combinations(keys, 2)
    ]
    return [{"files": list(pair)} | counts for pair, counts in shared if any(counts.values())]


def require_distinct_ids(sets: Mapping[str, Sequence[Example]]) -> None:
    """Predictions are looked up by id, so sets that are scored together must not share one."""
    owners: dict[str, str] = {}
    for name, examples in sets.items():
        for example in examples:
            if owners.setdefault(example.id, name) != name:
                raise UserError(
                    f"the id {quote(example.id)} is in both {owners[example.id]} and {name}. Make the ids distinct."
                )


def _agree(one: Example, other: Example) -> bool:
    texts = [{" ".join(text.lower().split()) for text in example.references} for example in (one, other)]
    spans = [[span for span in example.answers if span.start != UNPLACED] for example in (one, other)]
    overlap = any(a.start < b.end and b.start < a.end for a, b in product(*spans))
    return overlap or texts[0] == texts[1] or bool(texts[0] & texts[1])


def _spread(lengths: list[int]) -> dict[str, float] | None:
    return {"median": median(lengths), "longest": max(lengths)} if lengths else None
