from pathlib import Path
from typing import Any

from qa.data.parquet import load_examples
from qa.evaluate.result import FORMAT, mean_over_seeds, repeated_ids, score_run, seen_in_training
from qa.files import read_json, write_json
from qa.inference.card import read_card
from qa.pipeline.job import job, log

snakemake: Any

with job(snakemake) as recipe:
    inputs, settings = snakemake.input, recipe["experiment"]
    sets = dict(zip(recipe["sets"], map(load_examples, inputs.examples), strict=True))
    runs = [score_run(sets, path) for path in inputs.answers]
    repeated = repeated_ids(sets, inputs.trained_on)
    card = read_card(inputs.models[0])
    result = {"format": FORMAT, **dict(snakemake.wildcards.items()), **mean_over_seeds(runs)}
    result |= {
        "seeds": {
            seed: {key: run[key] for key in ("f1", "exact_match")}
            for seed, run in zip(settings["seeds"], runs, strict=True)
        },
        "optimistic": recipe["optimistic"],
        "seen_in_training": seen_in_training(inputs.examples, inputs.trained_on) | {"repeated": len(repeated)},
        "settings": settings,
        "data": {str(Path(*Path(path).parts[1:]).with_suffix("")): read_json(path) for path in inputs.counts},
    }
    result |= {key: card[key] for key in ("decoder", "encoder", "versions")}
    write_json(result | {"repeated_ids": repeated}, snakemake.output[0])
    if result["f1"] is None:
        log.info("%(questions)d questions have predictions, and no answers to score them against.", result)
    else:
        log.info("F1 %(f1).2f, exact match %(exact_match).2f, on %(questions)d questions.", result)
