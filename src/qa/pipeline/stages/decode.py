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
lazy from qa.data.check import require_distinct_ids
lazy from qa.data.predictions import write_csv
lazy from qa.inference.answers import Decoder
lazy from qa.inference.card import read_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan


class Decode(Stage):
    """Choose each answer."""

    split: str
    run: str
    outputs = (
        "results/answers/{split}/{run}.parquet",
        "results/predictions/{split}/{run}.json",
        "results/predictions/{split}/{run}.csv",
    )

    def needs(self, plan: Plan) -> Needs:
        return Needs(scored_inputs(plan.run(self.run), self.split) | {"model": Deliver(self.run)})

    def make(self, job: Job) -> None:
        require_distinct_ids(sets := scored_sets(job))
        decoder = Decoder(**read_card(job.inputs["model"])["decoder"])
        course = replace(decoder, method="course", max_answer_tokens=LONGEST_ANSWER)
        rows: list[dict[str, Any]] = []
        for name, example, scored in scored_questions(job, sets):
            comparable = not (decoder.allow_null or scored[0].per_span)
            row = {"set": name, "id": example.id} | asdict(decoder.decode(scored, example.context)[0])
            row["course"] = course.decode(scored, example.context)[0].text if comparable else None
            rows.append(row | {"gate": np.mean([window.gate for window in scored], axis=0).tolist()})
        pq.write_table(pa.Table.from_pylist(rows, metadata={"format": "1"}), self.path)
        predictions = {row["id"]: row["text"] for row in rows}
        write_json(predictions, self.paths[1])
        write_csv(predictions, self.paths[2])
