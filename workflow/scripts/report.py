from pathlib import Path
from typing import Any

from qa.evaluate.report.page import write_report
from qa.pipeline.job import job, log

snakemake: Any

with job(snakemake) as recipe:
    write_report(recipe, Path(snakemake.output.page), Path(snakemake.output.tables))
    log.info("Open %s", Path(snakemake.output.page).resolve())
