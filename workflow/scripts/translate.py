from pathlib import Path
from typing import Any

from qa.augment.translate import distinct_sentences, round_trips
from qa.config import registry
from qa.config.schema import Translation
from qa.data.parquet import load_examples
from qa.files import digest, read_json, write_json
from qa.pipeline.job import job
from qa.pipeline.store import Entry

snakemake: Any

with job(snakemake) as recipe:
    settings = Translation(**recipe["translation"])
    sentences = distinct_sentences(load_examples(snakemake.input.examples), settings.language)
    folder = Path(prepared) if (prepared := snakemake.input.get("translator")) else None
    source = read_json(folder / "source.json") if folder else {"name": settings.translator, "version": None}
    entry = Entry.of("translations", [recipe, source["version"], digest(sentences)])

    def build(target: Path) -> None:
        kind = registry.load(registry.TRANSLATORS.get(settings.translator, settings.translator))
        translator = kind(settings, folder, snakemake.threads)
        write_json(round_trips(sentences, translator, recipe["pivot"], entry.work), target / "trips.json")

    trips = read_json(entry.ensure(build) / "trips.json")
    trips["counts"]["translator"] = {key: source[key] for key in ("name", "version")}
    write_json(trips | {"stored": entry.name}, snakemake.output[0])
