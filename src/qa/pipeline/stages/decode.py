from dataclasses import asdict, replace
from typing import Any

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from qa.config.published import LONGEST_ANSWER
from qa.files import write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.deliver import Deliver
from qa.pipeline.stages.predict import scored_inputs, scored_questions, scored_sets
from qa.pipeline.stages.tune import decoder_modules
lazy from qa.data.check import require_distinct_ids
lazy from qa.data.example import Example
lazy from qa.data.predictions import write_csv
lazy from qa.evaluate.metrics import grade_set
lazy from qa.inference.answers import Decoder
lazy from qa.inference.card import read_card, saved_decoder
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.text.spreadsheet import write_spreadsheet
lazy from qa.text.window import Scored

COLUMNS = ("set", "id", "question", "gold", "prediction", "f1", "exact_match", "confidence")


class Decode(Stage):
    """Choose each answer."""

    split: str
    run: str
    outputs = (
        "results/answers/{split}/{run}.parquet",
        "results/predictions/{split}/{run}.json",
        "results/predictions/{split}/{run}.csv",
        "results/answers/{split}/{run}.csv",
    )

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        inputs = scored_inputs(run, self.split) | {"model": Deliver(self.run)}
        return Needs(inputs, modules=decoder_modules(run.settings.decoder.method, "course"))

    def make(self, job: Job) -> None:
        require_distinct_ids(sets := scored_sets(job))
        decoder = saved_decoder(read_card(job.inputs["model"]))
        course = replace(decoder, method="course", max_answer_tokens=LONGEST_ANSWER)
        rows: list[dict[str, Any]] = []
        for name, example, scored in scored_questions(job, sets):
            comparable = not (decoder.allow_null or scored[0].per_span)
            row = {"set": name, "id": example.id, "question": example.question} | _answer(decoder, scored, example)
            row["course"] = _answer(course, scored, example)["text"] if comparable else None
            rows.append(row | {"gate": np.mean([window.gate for window in scored], axis=0).tolist()})
        predictions = {row["id"]: row["text"] for row in rows}
        marks = (mark for examples in sets.values() for mark in _marks(examples, predictions))
        rows = [row | mark for row, mark in zip(rows, marks, strict=True)]
        pq.write_table(pa.Table.from_pylist(rows, metadata={"format": "1"}), self.path)
        write_json(predictions, self.paths[1])
        write_csv(predictions, self.paths[2])
        named = (row | {"prediction": row["text"], "confidence": round(row["score"], 4)} for row in rows)
        write_spreadsheet(COLUMNS, ([row[column] for column in COLUMNS] for row in named), self.paths[3])


def _answer(decoder: Decoder, scored: list[Scored], example: Example) -> dict[str, Any]:
    answer = decoder.decode(scored, example.context)[0]
    return asdict(answer) | {"text": answer.text or decoder.chooser.stand_in}


def _marks(examples: list[Example], predictions: dict[str, str]) -> list[dict[str, Any]]:
    """Each question's gold answers, and its scores from 0 to 100."""
    if not examples[0].labelled:
        return [dict.fromkeys(("gold", "f1", "exact_match"))] * len(examples)
    return [
        {"gold": " | ".join(dict.fromkeys(e.references)), "f1": round(100.0 * f1, 2), "exact_match": 100 * int(exact)}
        for e, (f1, exact, *_) in zip(examples, grade_set(examples, predictions), strict=True)
    ]
