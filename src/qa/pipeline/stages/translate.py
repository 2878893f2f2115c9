from pathlib import Path
from typing import Self

from qa.config import registry
from qa.files import read_json, write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.fetch_translator import FetchTranslator
from qa.pipeline.stages.install_google import InstallGoogle
from qa.pipeline.stages.read import Read
lazy from qa.augment.translate import distinct_sentences, round_trips
lazy from qa.config.schema import Study, Translation
lazy from qa.data.parquet import load_examples
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Part


class Translate(Stage):
    """Send every sentence through one pivot language and back, once per repeat."""

    set: str
    trip: str  # The pivot, after val/ for that split.
    outputs = ("results/translations/{set}/{trip}.json",)
    runs_model = True

    @classmethod
    def of(cls, part: Part) -> Self:
        return cls(part.set, f"{part.split}/{part.pivot}".removeprefix("train/"))

    @property
    def part(self) -> Part:
        split, _, pivot = self.trip.rpartition("/")
        return Part(self.set, split or "train", pivot)

    @classmethod
    def stored(cls, plan: Plan) -> list[Self]:
        study = plan.study
        splits = [
            (name, split) for name, own in study.data.sets.items() for split in ("train", "val") if own.source(split)
        ]
        return [cls.of(Part(name, split, pivot)) for name, split in splits for pivot in study.augment.pivots]

    def needs(self, plan: Plan) -> Needs:
        augment = plan.study.augment
        inputs: dict[str, Stage] = {"examples": Read(self.set, self.part.split)}
        if prepared := {"local": FetchTranslator(), "google": InstallGoogle()}.get(augment.translator):
            inputs["translator"] = prepared
        settings = augment.model_dump(include={*Translation.model_fields} - {"google"})
        service = augment.google.url if augment.translator == "google" else None
        module = registry.module_of(registry.TRANSLATORS.get(augment.translator, augment.translator))
        options = {"google": augment.google.model_dump()}
        return Needs(inputs, {"augment": settings, "pivot": self.part.pivot, "service": service}, options, [module])

    @classmethod
    def is_local(cls, study: Study) -> bool:
        return study.augment.translator == "google"  # Compute nodes may have no network.

    def resources(self, study: Study, machine: Machine) -> Resources:
        # Translations side by side use cores better than threads within one, so each gets only the cores left over.
        jobs = max(1, len(study.augment.pivots) * len(study.data.out_of_domain))
        return Resources(4000, 240, min(4, max(1, machine.cores // jobs)), 0 if self.is_local(study) else machine.gpu)

    def make(self, job: Job) -> None:
        settings = Translation(**job.settings["augment"], **job.options)
        sentences = distinct_sentences(load_examples(job.inputs["examples"]), settings.language)
        folder = Path(prepared) if (prepared := job.inputs.get("translator")) else None
        source = read_json(folder / "source.json") if folder else {"name": settings.translator, "version": None}

        def build(target: Path, work: Path) -> None:
            kind = registry.load(registry.TRANSLATORS.get(settings.translator, settings.translator))
            translator = kind(settings, folder, job.threads)
            write_json(round_trips(sentences, translator, job.settings["pivot"], work), target / "trips.json")

        trips = read_json(job.stored("translations", [source["version"], sentences], build) / "trips.json")
        trips["counts"]["translator"] = source
        write_json(trips | {"stored": job.entry}, self.path)
