"""The same questions, saved in each format that `qa` reads."""

import gzip
import json
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from qa.data.example import Example

Row = dict[str, Any]


def save_all(examples: list[Example], folder: Path) -> dict[str, Path]:
    """Ids are made afresh, so `examples` may hold copies."""
    examples = [example._replace(id=f"q{i}") for i, example in enumerate(examples)]
    squad = {"data": [{"paragraphs": list(by_passage(examples, squad_question))}]}
    mrqa = "\n".join(map(json.dumps, by_passage(examples, mrqa_question)))
    paths = {}
    for name, suffix, content in [
        ("SQuAD JSON", "json", json.dumps(squad).encode()),
        ("MRQA JSONL, gzipped", "jsonl.gz", gzip.compress(mrqa.encode())),
    ]:
        paths[name] = folder / f"{len(examples)}.{suffix}"
        paths[name].write_bytes(content)
    table = pd.DataFrame(
        {"question": example.question, "context": example.context, "answer": span.text, "answer_start": span.start}
        for example in examples
        for span in example.answers[:1]
    )
    for name, write in {"CSV": table.to_csv, "Parquet": table.to_parquet, "xlsx": table.to_excel}.items():
        paths[name] = folder / f"{len(examples)}.{name.lower()}"
        write(paths[name], index=False)
    return paths


def by_passage(examples: list[Example], question: Callable[[Example], Row]) -> Iterator[Row]:
    for context, own in groupby(examples, lambda example: example.context):
        yield {"context": context, "qas": list(map(question, own))}


def squad_question(example: Example) -> Row:
    answers = [{"text": span.text, "answer_start": span.start} for span in example.answers]
    return {"id": example.id, "question": example.question, "answers": answers}


def mrqa_question(example: Example) -> Row:
    return {
        "qid": example.id,
        "question": example.question,
        "answers": [span.text for span in example.answers],
        "detected_answers": [
            {"text": span.text, "char_spans": [[span.start, span.start + len(span.text) - 1]]}
            for span in example.answers
        ],
    }
