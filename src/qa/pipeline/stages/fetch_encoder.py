from pathlib import Path

from qa.errors import pick
from qa.files import write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
lazy from qa.config.schema import Study
lazy from qa.hub import fetch
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import encoder_name
lazy from qa.text.tokenizer import pretrained_tokenizer


class FetchEncoder(Stage):
    """Fetch a pretrained encoder, record its commit and save its tokenizer."""

    encoder: str
    outputs = ("results/encoders/{encoder}/",)

    def needs(self, plan: Plan) -> Needs:
        known = {encoder_name(own.encoder): own.encoder for own in plan.study.experiments.values()}
        return pretrained(pick(known, self.encoder, "encoder"), plan)

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(runtime=60)

    def make(self, job: Job) -> None:
        encoder = fetch(job.settings["name"], job.settings["revision"])
        pretrained_tokenizer(encoder.folder(), encoder.name).save_pretrained(self.path)
        write_json(encoder._asdict(), Path(self.path, "source.json"))


def pretrained(name: str, plan: Plan) -> Needs:
    files = plan.digest(name) if Path(name).is_dir() else None
    return Needs(settings={"name": name, "revision": plan.study.revisions.get(name), "files": files})
