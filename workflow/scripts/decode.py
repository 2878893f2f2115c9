from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from qa.config.published import LONGEST_ANSWER
from qa.data.check import require_distinct_ids
from qa.data.parquet import load_examples
from qa.data.predictions import write_csv
from qa.files import write_json
from qa.inference.answers import Decoder
from qa.inference.card import read_card
from qa.pipeline.job import job
from qa.pipeline.scored import scored_questions

snakemake: Any

with job(snakemake) as recipe:
    inputs = snakemake.input
    sets = dict(zip(recipe["sets"], map(load_examples, inputs.examples), strict=True))
    require_distinct_ids(sets)
    decoder = Decoder(**read_card(inputs.model)["decoder"])
    course = replace(decoder, method="course", max_answer_tokens=LONGEST_ANSWER)
    rows = []
    for name, example, scored in scored_questions(sets, inputs.windows, inputs.scores):
        comparable = not (decoder.allow_null or scored[0].per_span)
        row = {"set": name, "id": example.id} | asdict(decoder.decode(scored, example.context)[0])
        row["course"] = course.decode(scored, example.context)[0].text if comparable else None
        rows.append(row | {"gate": np.mean([window.gate for window in scored], axis=0).tolist()})
    pq.write_table(pa.Table.from_pylist(rows, metadata={"format": "1"}), snakemake.output.answers)
    predictions = {row["id"]: row["text"] for row in rows}
    write_json(predictions, snakemake.output.json)
    write_csv(predictions, snakemake.output.csv)
