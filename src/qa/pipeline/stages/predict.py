from collections.abc import Iterator, Sequence
from pathlib import Path

lazy import pyarrow.parquet as pq

from qa.config import registry
from qa.files import write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.tokenize import Tokenize
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import Study
lazy from qa.data.example import Example
lazy from qa.data.parquet import load_examples
lazy from qa.hardware import pick_device, pick_dtype
lazy from qa.inference.backends.pytorch import load_model, predict, prepare
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Run
lazy from qa.progress import counting
lazy from qa.text.parquet import stream_scored, stream_windows, write_scores
lazy from qa.text.window import Scored, by_question

HARDWARE = "hardware.json"


class Predict(Stage):
    """Run the model once per split; every decoder reads what this stores."""

    split: str
    run: str
    outputs = ("results/logits/{split}/{run}/",)
    runs_model = True

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        parts = run.require_scored(self.split)
        return Needs(
            {"model": Train(self.run), "windows": [Tokenize.of(run, part) for part in parts]},
            {"sets": [part.set for part in parts], "precision": run.settings.precision},
            {"heads": run.heads},
            run.modules,
        )

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(6000, 60, machine.model_threads, machine.gpu)

    def make(self, job: Job) -> None:
        for head in job.options["heads"]:
            registry.load(head)
        device, precision = pick_device(), job.settings["precision"]
        model = prepare(load_model(Path(job.inputs["model"])), device, precision)
        for name, path in zip(job.settings["sets"], job.inputs["windows"], strict=True):
            windows = counting(stream_windows(path, offsets=False), name, pq.read_metadata(path).num_rows, "windows")
            write_scores(predict(model, windows), Path(self.path, f"{name}.parquet"))
        dtype = str(pick_dtype(precision, device)).removeprefix("torch.")
        write_json({"device": device.type, "dtype": dtype}, Path(self.path, HARDWARE))


def scored_inputs(run: Run, split: str) -> dict[str, Stage | Sequence[Stage]]:
    """What `scored_sets` and `scored_questions` read."""
    parts = run.require_scored(split)
    return {
        "scores": Predict(split, run.owner.name),
        "examples": [examples_of(part) for part in parts],
        "windows": [Tokenize.of(run, part) for part in parts],
    }


def scored_sets(job: Job) -> dict[str, list[Example]]:
    return {Path(path).parent.name: load_examples(path) for path in job.inputs["examples"]}


def scored_questions(job: Job, sets: dict[str, list[Example]]) -> Iterator[tuple[str, Example, list[Scored]]]:
    """Join the stored examples, windows and scores, question by question."""
    for (name, examples), path in zip(sets.items(), job.inputs["windows"], strict=True):
        questions = by_question(stream_scored(path, Path(job.inputs["scores"], f"{name}.parquet")))
        for example, scored in zip(examples, questions, strict=True):
            yield name, example, scored
