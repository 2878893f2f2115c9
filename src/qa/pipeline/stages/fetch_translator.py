from pathlib import Path
from typing import Self

from qa.files import fill_folder, write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.fetch_encoder import pretrained
lazy from qa.augment.convert import convert
lazy from qa.config.schema import Study
lazy from qa.hub import fetch
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan


class FetchTranslator(Stage):
    """Fetch the translation model and convert it for CTranslate2."""

    outputs = ("results/translator/",)

    @classmethod
    def stored(cls, plan: Plan) -> list[Self]:
        return [cls()]

    def needs(self, plan: Plan) -> Needs:
        return pretrained(plan.study.augment.model, plan)

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=6000, runtime=60)

    def make(self, job: Job) -> None:
        model = fetch(job.settings["name"], job.settings["revision"])
        folder = job.stored("translators", model.version, lambda target, _: convert(model.folder(), model.name, target))
        fill_folder(folder, self.path, link_weights=True)
        write_json(model._asdict(), Path(self.path, "source.json"))
