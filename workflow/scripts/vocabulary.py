from pathlib import Path
from typing import Any

from qa.data.parquet import load_examples
from qa.pipeline.job import job
from qa.text.words import build_vocabulary

snakemake: Any

with job(snakemake) as recipe:
    examples = (example for path in snakemake.input.examples for example in load_examples(path))
    vectors = Path(recipe["vectors"]["path"]).expanduser() if recipe["vectors"] else None
    build_vocabulary(examples, vectors, Path(snakemake.output[0]))
