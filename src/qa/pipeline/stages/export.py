from pathlib import Path

from qa.export import MAX_LOSS
from qa.paths import SAMPLE
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.deliver import Deliver
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.tune import decoder_modules
lazy from qa.config.schema import Study
lazy from qa.data.parquet import stream_examples
lazy from qa.export.run import export
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan


class Export(Stage):
    """Make the copy that answers without torch, and check it on the validation questions."""

    run: str
    outputs = ("results/exported/{run}/",)
    runs_model = True

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        return Needs(
            {"model": Deliver(self.run), "examples": [examples_of(part) for part in run.scored("val")]},
            {"sample": plan.digest(SAMPLE / "data")},
            modules=[*run.modules, *decoder_modules(run.settings.decoder.method)],
        )

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=8000, runtime=60, threads=8)

    def make(self, job: Job) -> None:
        examples = [example for path in job.inputs["examples"] for example in stream_examples(path)]
        export(job.inputs["model"], Path(self.path), examples, MAX_LOSS)
