from pathlib import Path

from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.download import require_unchanged, source_file
from qa.pipeline.stages.relabel import examples_of
lazy from qa.config.schema import Study
lazy from qa.data.parquet import load_examples
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Run
lazy from qa.text.words import build_vocabulary


class Vocabulary(Stage):
    """Collect BiDAF's words and their vectors."""

    vocabulary: str
    outputs = ("results/vocabularies/{vocabulary}/",)

    def needs(self, plan: Plan) -> Needs:
        run = Run.first_with(plan.study, "words", self.vocabulary)
        run = next(own for own in run.lineage if not own.parents)
        inputs, file = source_file(run.settings.vectors, plan, "vectors") if run.settings.vectors else ({}, None)
        return Needs({**inputs, "examples": [examples_of(part) for part in run.train]}, {"vectors": file})

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=4000)

    def make(self, job: Job) -> None:
        examples = (example for path in job.inputs["examples"] for example in load_examples(path))
        vectors = job.settings["vectors"]
        build_vocabulary(examples, vectors and Path(vectors["path"]).expanduser(), Path(self.path))
        if vectors:
            require_unchanged(vectors)
