from pathlib import Path
from typing import Any

from qa.augment.google import install
from qa.files import write_json
from qa.paths import ROOT
from qa.pipeline.job import job

snakemake: Any

with job(snakemake):
    install(ROOT / "envs" / "google.txt", Path(snakemake.output[0]))
    write_json({"name": "Google Translate", "version": None}, Path(snakemake.output[0], "source.json"))
