import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from qa.files import read_json, write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.decode import Decode
from qa.pipeline.stages.deliver import Deliver
from qa.pipeline.stages.predict import HARDWARE, Predict, scored_sets
from qa.pipeline.stages.relabel import examples_of
lazy from qa.evaluate.result import FORMAT, mean_over_seeds, repeated_ids, score_run, seen_in_training
lazy from qa.inference.card import read_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Run

log = logging.getLogger(__name__)


PRECISIONS = {"float32": "fp32", "bfloat16": "bf16"}


class Score(Stage):
    """Score an experiment's seeds on one split, and record what made them."""

    split: str
    experiment: str
    outputs = ("results/{split}/{experiment}.json",)

    def needs(self, plan: Plan) -> Needs:
        runs, split = Run.all(plan.study, self.experiment), self.split
        first, parts = runs[0], runs[0].require_scored(split)
        trained = first.learned
        inputs: dict[str, Sequence[Stage]] = {
            "answers": [Decode(split, run.name) for run in runs],
            "models": [Deliver(run.name) for run in runs],
            "scores": [Predict.of(run, split) for run in runs],
            "examples": [examples_of(part) for part in parts],
            "trained_on": [examples_of(part) for part in trained],
        }
        uses = {
            "seen in training": any(part in trained and not first.is_folded(part) for part in parts),
            "chose the checkpoint": any(part in run.select for run in first.lineage for part in parts),
            "tuned the decoder": first.fits_decoder and not set(parts).isdisjoint(first.scored("val")),
        }
        settings = first.settings.model_dump(exclude={"extends", "tokens_per_pass"})
        settings["folded"] = [part.set for part in parts if first.is_folded(part)]
        return Needs(inputs, settings | {"optimistic": [use for use, applies in uses.items() if applies]})

    def make(self, job: Job) -> None:
        inputs, settings, sets = job.inputs, job.settings, scored_sets(job)
        runs = [score_run(sets, path) for path in inputs["answers"]]
        repeated = repeated_ids(sets, inputs["trained_on"])
        card = read_card(inputs["models"][0])
        data = [Path(path).with_suffix("") for path in (*inputs["examples"], *inputs["trained_on"])]
        result = {"format": FORMAT, "key": job.key, **vars(self), **mean_over_seeds(runs)}
        result |= {
            "seeds": {
                seed: {key: run[key] for key in ("f1", "exact_match")}
                for seed, run in zip(settings["seeds"], runs, strict=True)
            },
            "optimistic": settings.pop("optimistic"),
            "cross_validated": settings.pop("folded"),
            "domain_accuracy": _domain_accuracy(inputs["models"]),
            "seen_in_training": seen_in_training(inputs["examples"], inputs["trained_on"])
            | {"repeated": len(repeated)},
            "settings": settings,
            "precision": {
                "training": _precision(inputs["models"], "training.json"),
                "prediction": _precision(inputs["scores"], HARDWARE),
            },
            "data": {path.relative_to("results").as_posix(): read_json(f"{path}.json") for path in data},
        }
        result |= {key: card[key] for key in ("decoder", "encoder", "versions")}
        write_json(result | {"repeated_ids": repeated}, self.path)
        if result["f1"] is None:
            log.info("%(questions)d questions have predictions, and no answers to score them against.", result)
        else:
            log.info("F1 %(f1).2f, exact match %(exact_match).2f, on %(questions)d questions.", result)


def scores_of(plan: Plan, experiments: Iterable[str], splits: Sequence[str] = ("val", "test")) -> list[Score]:
    """Each experiment on the splits that its sets have; on all, and so an error, if they have none."""
    return [
        Score(split, name)
        for name in experiments
        for split in [split for split in splits if plan.run(name).scored(split)] or splits
    ]


def _domain_accuracy(folders: Iterable[str]) -> Any:
    """For an adversarial model: whether the domain can still be read."""
    each = [read_json(Path(folder, "training.json")).get("domain_accuracy") for folder in folders]
    return mean_over_seeds(each) if all(each) else None


def _precision(folders: Iterable[str], name: str) -> str | None:
    """What `auto` chose. Seeds that ran on different machines may differ."""
    dtypes = {read_json(Path(folder, name)).get("dtype") for folder in folders} - {None}
    return " and ".join(sorted(PRECISIONS[dtype] for dtype in dtypes)) or None
