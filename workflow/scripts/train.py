from pathlib import Path
from typing import Any

from qa.config.schema import Training
from qa.files import digest_path, fill_folder, read_json, write_json
from qa.pipeline.job import job
from qa.pipeline.layout import CURVES
from qa.pipeline.store import Entry
from qa.train.assignment import Assignment, PartFiles

snakemake: Any

with job(snakemake) as recipe:
    inputs = snakemake.input
    names = dict.fromkeys(tuple(name) for group in ("train", "select", "held_out") for name in recipe["parts"][group])
    files = dict(zip(names, zip(inputs.examples, inputs.windows, strict=True), strict=True))
    parts = {
        group: [PartFiles._make([*name, *files[tuple(name)]]) for name in own] for group, own in recipe["parts"].items()
    }
    run = Assignment(
        settings=Training(**recipe["training"]),
        seed=recipe["seed"],
        origin=recipe["origin"],
        tokenizer=Path(inputs.tokenizer),
        parents=[Path(parent) for parent in inputs.parents],
        checkpoint_minutes=snakemake.config["checkpoint_minutes"],
        curves=Path(CURVES.format(run=snakemake.wildcards.run)),
        **parts,
    )
    entry = Entry.of("models", [recipe, [digest_path(path) for path in [*inputs]]])

    def build(target: Path) -> None:
        # Imported here, so that finding a finished model does not load torch.
        from qa.train.run import train

        train(run, entry.work, target)
        write_json(read_json(target / "qa.json") | {"stored": entry.name}, target / "qa.json")

    fill_folder(entry.ensure(build), snakemake.output[0])
