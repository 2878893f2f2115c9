from typing import Any

from qa.augment.relabel import relabel
from qa.data.parquet import load_examples, write_examples
from qa.files import read_json, write_json
from qa.pipeline.job import job, log

snakemake: Any

with job(snakemake) as recipe:
    settings, trips = recipe["relabelling"], read_json(snakemake.input.trips)
    kept, counts = relabel(load_examples(snakemake.input.examples), trips, **settings)
    write_examples(
        [paraphrase.example for paraphrase in kept],
        snakemake.output.examples,
        source_id=[paraphrase.source_id for paraphrase in kept],
        pivot=[settings["pivot"]] * len(kept),
        repeat=[paraphrase.repeat for paraphrase in kept],
        similarity=[paraphrase.similarity for paraphrase in kept],
    )
    write_json(counts | trips["counts"], snakemake.output.counts)
    log.info("%(kept)d kept, %(duplicate)d duplicate, %(dropped)d dropped.", counts)
