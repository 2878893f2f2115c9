from typing import Any

from qa.config.schema import DecoderSettings
from qa.data.parquet import load_examples
from qa.errors import UserError
from qa.evaluate.calibration import calibrate
from qa.files import write_json
from qa.inference.card import may_answer_null, read_card
from qa.pipeline.job import job, log
from qa.pipeline.scored import scored_questions

snakemake: Any

with job(snakemake) as recipe:
    inputs = snakemake.input
    sets = dict(zip(recipe["sets"], map(load_examples, inputs.examples), strict=True))
    if not all(examples[0].labelled for examples in sets.values()):
        raise UserError("a decoder is fitted on the validation splits, and one of them has no answers.")
    decoder = calibrate(
        DecoderSettings(**recipe["decoder"]),
        may_answer_null(read_card(inputs.model), recipe["allow_null"]),
        lambda: (question[1:] for question in scored_questions(sets, inputs.windows, inputs.scores)),
    )
    write_json({"threshold": decoder.threshold, "temperature": decoder.temperature}, snakemake.output[0])
    log.info("Threshold %.3f, temperature %.3f.", decoder.threshold, decoder.temperature)
