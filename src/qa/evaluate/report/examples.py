"""The questions and paraphrases that the report shows, cut to what a page can hold."""

import random
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from qa.data.example import UNPLACED, Example
from qa.data.parquet import load_column, load_examples
from qa.data.split import sample
from qa.evaluate.metrics import normalize
from qa.evaluate.report.collect import Contest, Paraphrased
from qa.files import read_json

MOST_QUESTIONS = 1000
PARAPHRASES_EACH = 2
AROUND = 400  # Characters kept on each side of an answer.


def question_cards(contest: Contest) -> dict[str, Any]:
    """Each passage comes as pieces, each with who marked it: -1 for the gold answer, else an experiment."""
    count = len(contest.examples)
    answers = [entrant.answers[["text", "start", "end"]].to_numpy() for entrant in contest.entrants]
    cards = []
    for row in sorted(random.Random(0).sample(range(count), min(count, MOST_QUESTIONS))):
        example = contest.examples[row]
        marks = {k: (int(own[row, 1]), int(own[row, 2])) for k, own in enumerate(answers)}
        words = [normalize(own[row, 0]) for own in answers]
        cards.append(
            {
                "set": str(contest.sets[row]),
                "question": example.question,
                "gold": example.references,
                "pieces": _pieces(example, marks),
                "answers": [own[row, 0] for own in answers],
                "same": [words.index(own) for own in words],  # Equal where the scorer sees no difference.
                "f1": [round(entrant.f1[0, row]) for entrant in contest.entrants],
            }
        )
    return {"models": [entrant.name for entrant in contest.entrants], "cards": cards}


def paraphrase_pairs(parts: Iterable[Paraphrased]) -> list[dict[str, Any]]:
    pairs = []
    for part in parts:
        originals = {example.id: example for example in load_examples(part.originals)}
        sources = dict(zip(load_column(part.examples, "id"), load_column(part.examples, "source_id"), strict=True))
        for made in sample(load_examples(part.examples), PARAPHRASES_EACH, 0):
            sides = [_pieces(example, {}) for example in (originals[sources[made.id]], made)]
            pairs.append({"set": part.set, "pivot": part.pivot, "question": made.question, "sides": sides})
    return pairs


def refused_trips(parts: Iterable[Paraphrased]) -> tuple[int, list[dict[str, str]]]:
    """How often no round trip of an answer's sentence would do, and a few of those from each set and pivot."""
    count, shown = 0, []
    for part in parts:
        count += len(refused := read_json(part.refused))
        chosen = random.Random(0).sample(refused, min(len(refused), PARAPHRASES_EACH))
        shown += [own | {"set": part.set, "pivot": part.pivot} for own in chosen]
    return count, shown


def _pieces(example: Example, marks: dict[int, tuple[int, int]]) -> list[tuple[str, list[int]]]:
    if example.answers and (gold := example.answers[0]).start != UNPLACED:
        marks = marks | {-1: (gold.start, gold.end)}
    cuts = sorted({0, len(example.context), *(edge for span in marks.values() for edge in span)})
    pieces = []
    for start, end in pairwise(cuts):
        text, owners = example.context[start:end], [k for k, (a, b) in marks.items() if a <= start < b]
        if not owners and len(text) > 3 * AROUND:
            text = f"{text[:AROUND]} […] {text[-AROUND:]}"
        pieces.append((text, owners))
    return pieces
