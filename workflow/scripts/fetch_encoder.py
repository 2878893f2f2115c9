from pathlib import Path
from typing import Any

from qa.files import write_json
from qa.hub import fetch
from qa.windows.tokenizer import pretrained_tokenizer
from qa.workflow.job import job

snakemake: Any

with job(snakemake) as recipe:
    encoder = fetch(recipe["name"], recipe["revision"])
    pretrained_tokenizer(encoder.folder(), encoder.name).save_pretrained(snakemake.output[0])
    write_json(encoder._asdict(), Path(snakemake.output[0], "source.json"))
