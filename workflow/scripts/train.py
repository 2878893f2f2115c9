from pathlib import Path
from typing import Any

from qa.config.schema import Training
from qa.files import fill_folder
from qa.store import Entry
from qa.train.job import Job, Part
from qa.workflow.job import job
from qa.workflow.layout import CURVES

snakemake: Any

with job(snakemake) as recipe:
    inputs = snakemake.input
    names = dict.fromkeys(tuple(name) for group in ("train", "select", "held_out") for name in recipe["parts"][group])
    files = dict(zip(names, zip(inputs.examples, inputs.windows, strict=True), strict=True))
    parts = {
        group: [Part._make([*name, *files[tuple(name)]]) for name in own] for group, own in recipe["parts"].items()
    }
    run = Job(
        settings=Training(**recipe["training"]),
        seed=recipe["seed"],
        origin=recipe["origin"],
        tokenizer=Path(inputs.tokenizer),
        parents=[Path(parent) for parent in inputs.parents],
        checkpoint_minutes=snakemake.config["checkpoint_minutes"],
        curves=Path(CURVES.format(run=snakemake.wildcards.run)),
        **parts,
    )
    entry = Entry.of("models", [recipe, run.digests()])

    def build(target: Path) -> None:
        # Imported here, so that finding a finished model does not load torch.
        from qa.train.run import train

        train(run, entry, target)

    fill_folder(entry.ensure(build), snakemake.output[0])
