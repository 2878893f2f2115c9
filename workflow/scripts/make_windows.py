from typing import Any

from tokenizers import Tokenizer

from qa.config.schema import WindowSettings
from qa.data.parquet import stream_examples
from qa.pipeline.job import job, log
from qa.text.cut import Cutter
from qa.text.parquet import write_windows

snakemake: Any

with job(snakemake) as recipe:
    tokenizer = Tokenizer.from_file(f"{snakemake.input.tokenizer}/tokenizer.json")
    cutter = Cutter(tokenizer, WindowSettings(**recipe["windows"]))
    write_windows(cutter.cut(stream_examples(snakemake.input.examples)), snakemake.output[0])
    log.info(", ".join(f"{count} {what}" for what, count in (+cutter.counts).items()))
