from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

lazy import pyarrow.parquet as pq

from qa.config import registry
from qa.files import write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.tokenize import Tokenize
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import Study
lazy from qa.data.example import Example
lazy from qa.data.parquet import load_column, load_examples
lazy from qa.hardware import pick_device, pick_dtype
lazy from qa.inference.backends.pytorch import load_model, predict, prepare
lazy from qa.models.base import QAModel
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Run
lazy from qa.progress import counting
lazy from qa.text.parquet import stream_scored, stream_windows, write_scores
lazy from qa.text.window import Scored, Window, by_question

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
        folded = [part for part in parts if part in run.learned and run.is_folded(part)]
        inputs: dict[str, Sequence[Stage]] = {
            "models": [Train(own.name) for own in [run, *(run.folds if folded else ())]],
            "windows": [Tokenize.of(run, part) for part in parts],
            "examples": [examples_of(part) for part in parts],
        }
        settings = {"sets": {part.set: part in folded for part in parts}, "precision": run.settings.precision}
        return Needs(inputs, settings, {"heads": run.heads}, run.modules)

    @classmethod
    def of(cls, run: Run, split: str) -> Self:
        """Folds can stand for both splits, and are then answered once."""
        return cls("val" if run.scored("val") == run.scored(split) else split, run.owner.name)

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(6000, 60, machine.model_threads, machine.gpu)

    def make(self, job: Job) -> None:
        for head in job.options["heads"]:
            registry.load(head)
        device, precision = pick_device(), job.settings["precision"]
        model = lru_cache(1)(lambda fold: prepare(load_model(Path(job.inputs["models"][fold])), device, precision))
        sets = zip(job.settings["sets"].items(), job.inputs["windows"], job.inputs["examples"], strict=True)
        for (name, folded), path, examples in sets:
            windows = stream_windows(path, offsets=False)
            scored = _out_of_fold(model, list(windows), examples) if folded else predict(model(0), windows)
            scored = counting(scored, name, pq.read_metadata(path).num_rows, "windows")
            write_scores(
                sorted(scored, key=lambda own: own.window.example) if folded else scored,
                Path(self.path, f"{name}.parquet"),
            )
        dtype = str(pick_dtype(precision, device)).removeprefix("torch.")
        write_json({"device": device.type, "dtype": dtype}, Path(self.path, HARDWARE))


def _out_of_fold(model: Callable[[int], QAModel], windows: list[Window], examples: str) -> Iterator[Scored]:
    """Each question is answered by the model that was trained without it."""
    folds = load_column(examples, "fold")
    for fold in sorted(set(folds)):
        yield from predict(model(fold), (window for window in windows if folds[window.example] == fold))


def scored_inputs(run: Run, split: str) -> dict[str, Stage | Sequence[Stage]]:
    """What `scored_sets` and `scored_questions` read."""
    parts = run.require_scored(split)
    return {
        "scores": Predict.of(run, split),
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
