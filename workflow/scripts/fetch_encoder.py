from pathlib import Path
from typing import Any

from qa.files import write_json
from qa.hub import fetch
from qa.pipeline.job import job
from qa.text.tokenizer import pretrained_tokenizer

snakemake: Any

with job(snakemake) as recipe:
    encoder = fetch(recipe["name"], recipe["revision"])
    pretrained_tokenizer(encoder.folder(), encoder.name).save_pretrained(snakemake.output[0])
    write_json(encoder._asdict(), Path(snakemake.output[0], "source.json"))
