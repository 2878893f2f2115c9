from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from qa.hardware import pick_device
from qa.inference.backends.pytorch import load_model, predict, prepare
from qa.pipeline.job import job
from qa.progress import counting
from qa.text.parquet import stream_windows, write_scores

snakemake: Any

with job(snakemake) as recipe:
    model = prepare(load_model(Path(snakemake.input.model)), pick_device(), recipe["precision"])
    for name, path in zip(recipe["sets"], snakemake.input.windows, strict=True):
        windows = counting(stream_windows(path, offsets=False), name, pq.read_metadata(path).num_rows, "windows")
        write_scores(predict(model, windows), Path(snakemake.output[0], f"{name}.parquet"))
