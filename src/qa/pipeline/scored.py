"""Join the stored examples, windows and scores of a split, question by question."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from qa.data.example import Example
from qa.text.parquet import stream_scored
from qa.text.window import Scored, by_question


def scored_questions(
    sets: Mapping[str, Sequence[Example]], windows: Sequence[str], scores: str
) -> Iterator[tuple[str, Example, list[Scored]]]:
    for (name, examples), path in zip(sets.items(), windows, strict=True):
        questions = by_question(stream_scored(path, Path(scores, f"{name}.parquet")))
        for example, scored in zip(examples, questions, strict=True):
            yield name, example, scored
