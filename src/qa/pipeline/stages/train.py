from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from qa.files import digest_path, fill_folder, read_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.tokenize import Tokenize, tokenizer_of
lazy from qa.config.schema import Study, Training
lazy from qa.data.parquet import digest_table
lazy from qa.inference.card import read_card, write_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import NotInStudy, Part, Run
lazy from qa.train.assignment import Assignment, PartFiles
lazy from qa.train.run import train

# `qa.train.validation.SELECTION_VERSION` stands for this code.
CHECKPOINT_CHOICE = (
    *(f"qa.inference.{name}" for name in ("answers", "decoders", "spans")),
    "qa.text.boundaries",
    "qa.evaluate",
)


class Train(Stage):
    """Train one seed of one experiment, resume it, or find it finished in the store."""

    run: str
    outputs = ("results/trained/{run}/",)
    runs_model = True

    @classmethod
    def stored(cls, plan: Plan) -> set[Self]:
        runs = [run.owner for name in plan.study.experiments for run in Run.all(plan.study, name)]
        for run in list(runs):
            with suppress(NotInStudy):
                runs += run.folds
        return {cls(run.name) for run in runs}

    def needs(self, plan: Plan) -> Needs:
        run, study = plan.run(self.run), plan.study
        parts = {"train": run.train * bool(run.settings.epochs), "select": run.select, "held_out": run.held_out}
        used = _distinct(parts)
        inputs: dict[str, Stage | Sequence[Stage]] = {
            "tokenizer": tokenizer_of(run),
            "examples": [examples_of(Part(*part)) for part in used],
            "windows": [Tokenize.of(run, Part(*part)) for part in used],
            "parents": [Train(parent.name) for parent in run.parents],
        }
        settings = run.training | {"seed": run.seed, "fold": run.fold, "origin": run.settings.origin, "data": parts}
        options = study.model_dump(include={"checkpoint_minutes", "workers", "nodes"})
        options |= {"tokens_per_pass": run.settings.tokens_per_pass, "heads": run.heads}
        return Needs(inputs, settings, options, run.modules, CHECKPOINT_CHOICE)

    @classmethod
    def nodes(cls, study: Study) -> int:
        return study.nodes

    def resources(self, study: Study, machine: Machine) -> Resources:
        # Across nodes each worker is a task of Slurm's, and threads are counted by the task.
        each, sharing = study.workers // study.nodes, study.workers if study.nodes == 1 else 1
        return Resources(12000 * each, 480, machine.model_threads * sharing, machine.gpu * each)

    def make(self, job: Job) -> None:
        inputs, training, options = job.inputs, job.settings, dict(job.options)
        seed, fold, origin, parts = (training.pop(key) for key in ("seed", "fold", "origin", "data"))
        files = dict(zip(_distinct(parts), zip(inputs["examples"], inputs["windows"], strict=True), strict=True))
        options |= {use: [PartFiles._make([*part, *files[tuple(part)]]) for part in own] for use, own in parts.items()}
        run = Assignment(
            settings=Training(**training, tokens_per_pass=options.pop("tokens_per_pass")),
            seed=seed,
            fold=fold,
            origin=origin,
            tokenizer=Path(inputs["tokenizer"]),
            parents=[Path(parent) for parent in inputs["parents"]],
            curves=Path("results/tensorboard", self.run),
            **options,
        )
        source = run.tokenizer / "source.json"
        contents = [
            read_json(source)["version"] if source.exists() else digest_path(run.tokenizer),
            [digest_table(path) for path in (*inputs["examples"], *inputs["windows"])],
            [(read_card(own)["stored"], *map(digest_path, sorted(own.rglob("*.safetensors")))) for own in run.parents],
        ]

        def build(target: Path, work: Path) -> None:
            train(run, work, target)
            write_card(read_card(target) | {"stored": job.entry}, target)

        fill_folder(job.stored("models", contents, build), self.path, link_weights=True)


def _distinct(parts: dict[str, Any]) -> list[tuple[Any, ...]]:
    return list(dict.fromkeys(tuple(part) for own in parts.values() for part in own))
