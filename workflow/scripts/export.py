from typing import Any

from qa.files import fill_folder, read_json
from qa.inference.card import may_answer_null, read_card, write_card
from qa.pipeline.job import job

snakemake: Any

with job(snakemake) as recipe:
    card = read_card(snakemake.input.model)
    fitted = read_json(path) if (path := snakemake.input.get("fitted")) else {}
    decoder = recipe["decoder"] | fitted | {"allow_null": may_answer_null(card, recipe["allow_null"])}
    fill_folder(snakemake.input.model, snakemake.output[0])
    write_card(card | {"decoder": decoder}, snakemake.output[0])
