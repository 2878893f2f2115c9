import logging
from pathlib import Path
from typing import Self

lazy from tokenizers import Tokenizer

from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.fetch_encoder import FetchEncoder
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.vocabulary import Vocabulary
lazy from qa.config.schema import Study, WindowSettings
lazy from qa.data.parquet import stream_examples
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Part, Run
lazy from qa.text.cut import Cutter
lazy from qa.text.parquet import write_windows

log = logging.getLogger(__name__)


class Tokenize(Stage):
    """Cut one split, or one set of paraphrases, into windows."""

    tokenizer: str
    set: str
    part: str  # The split, then any pivot after a dot.
    outputs = ("results/windows/{tokenizer}/{set}/{part}.parquet",)

    @classmethod
    def of(cls, run: Run, part: Part) -> Self:
        return cls(run.tokenizer, part.set, f"{part.split}.{part.pivot}" if part.pivot else part.split)

    @property
    def examples(self) -> Stage:
        return examples_of(Part(self.set, *self.part.split(".", 1)))

    def needs(self, plan: Plan) -> Needs:
        run = Run.first_with(plan.study, "tokenizer", self.tokenizer)
        return Needs({"examples": self.examples, "tokenizer": tokenizer_of(run)}, run.settings.windows.model_dump())

    def resources(self, study: Study, machine: Machine) -> Resources:
        large = (examples := Path(self.examples.path)).exists() and examples.stat().st_size > 1e6
        return Resources(threads=4 if large else 1)

    def make(self, job: Job) -> None:
        cutter = Cutter(
            Tokenizer.from_file(f"{job.inputs['tokenizer']}/tokenizer.json"), WindowSettings(**job.settings)
        )
        write_windows(cutter.cut(stream_examples(job.inputs["examples"])), self.path)
        log.info("%s.", ", ".join(f"{count} {what}" for what, count in (+cutter.counts).items()))


def tokenizer_of(run: Run) -> Stage:
    return Vocabulary(run.words) if run.settings.architecture == "bidaf" else FetchEncoder(run.words)
