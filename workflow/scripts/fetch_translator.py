from pathlib import Path
from typing import Any

from qa.augment.convert import convert
from qa.files import fill_folder, write_json
from qa.hub import fetch
from qa.pipeline.job import job
from qa.pipeline.store import Entry

snakemake: Any

with job(snakemake) as recipe:
    model = fetch(recipe["name"], recipe["revision"])
    entry = Entry.of("translators", [model.version, recipe["code"]])
    fill_folder(entry.ensure(lambda target: convert(model.folder(), model.name, target)), snakemake.output[0])
    write_json(model._asdict() | {"stored": entry.name}, Path(snakemake.output[0], "source.json"))
