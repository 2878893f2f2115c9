from pathlib import Path
from typing import Any

from qa.data.download import download
from qa.files import link
from qa.pipeline.job import job

snakemake: Any

with job(snakemake) as recipe:
    # Kept outside results/, where a user can also put a file by hand.
    kept = Path("downloads", snakemake.wildcards.download)
    download(recipe["url"], recipe["sha256"], kept)
    link(kept, snakemake.output[0])
