from pathlib import Path
from typing import Any

from qa.config.schema import Split
from qa.data.check import describe
from qa.data.parquet import write_examples
from qa.data.read import Use, read_file
from qa.data.split import sample, split_by_passage
from qa.errors import UserError
from qa.files import digest_path, write_json
from qa.pipeline.job import job, log

snakemake: Any

with job(snakemake) as recipe:
    split, path = snakemake.wildcards.split, Path(recipe["file"]["path"]).expanduser()
    reading = read_file(path)
    if digest_path(path) != recipe["file"]["sha256"]:
        raise UserError(f"{path} changed while the workflow ran. Run it again.")
    examples = reading.require(Use.TRAIN if split == "train" else Use.SCORE)
    if split == "train" and not examples[0].labelled:
        raise UserError(f"{path} has no answers to train on. A table needs a column named 'answer'.")
    if recipe["split"]:
        examples = split_by_passage(examples, Split(**recipe["split"]), recipe["seed"])[split]
    examples = sample(examples, recipe["limit"], recipe["seed"])
    write_examples(examples, snakemake.output.examples)

    reading.notes["answers not found where stated"] = len(reading.problems)
    notes = +reading.notes
    counts = recipe["file"] | {"questions_in_file": len(reading.examples)} | describe(examples)
    write_json(counts | {"notes": notes}, snakemake.output.counts)
    log.info("%d of %d questions. %s", len(examples), len(reading.examples), dict(notes) or "")
