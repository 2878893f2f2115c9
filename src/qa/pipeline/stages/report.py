import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qa.paths import PACKAGE
from qa.pipeline.runs import Run
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.deliver import Deliver
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.score import Score
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import Study
lazy from qa.evaluate.report.page import write_report
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan

log = logging.getLogger(__name__)


class Report(Stage):
    """Compare the experiments that the config's `report` lists. One with nothing to score is only delivered."""

    outputs = ("results/report.html", "results/report/")

    def needs(self, plan: Plan) -> Needs:
        names, splits = plan.study.report.experiments, plan.study.report.splits
        scores = [Score(split, name) for name in names for split in splits if plan.run(name).scored(split)]
        models = [Deliver(run.name) for name in names for run in Run.all(plan.study, name)]
        behind = [plan.needs(score) for score in scores]
        lineage = {run.name: run for name in names for run in plan.run(name).owner.lineage}
        paraphrased = {
            part: (examples_of(part), examples_of(part._replace(pivot=None)))
            for part in sorted({part for run in lineage.values() for part in run.train if part.pivot})
        }
        settings = {
            "experiments": [_facts(plan.run(name)) for name in names],
            "splits": splits,
            "entries": [
                {**vars(score), "result": score.path} | {role: own.paths[role] for role in ("answers", "examples")}
                for score, own in zip(scores, behind, strict=True)
            ],
            "trained": [[Train(name).path, [part.set for part in run.select]] for name, run in lineage.items()],
            "paraphrased": [
                [*part, made.path, originals.path, *made.paths[1:]] for part, (made, originals) in paraphrased.items()
            ],
            "stages": _stages(plan, [*scores, *models]),
            "templates": plan.digest(PACKAGE / "evaluate" / "report" / "templates"),
        }
        # A result can stay the same while the answers behind it change.
        read = [stage for own in (*(own.upstream for own in behind), *paraphrased.values()) for stage in own]
        return Needs({"read": [*scores, *models, *map(Train, lineage), *read]}, settings)

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=4000)

    def make(self, job: Job) -> None:
        write_report(job.settings, *map(Path, self.paths))
        log.info("Open %s", Path(self.path).resolve())


def _facts(run: Run) -> dict[str, Any]:
    """The fields of `qa.evaluate.report.describe.Facts`."""
    parts = run.train * bool(run.settings.epochs)
    return {
        "name": run.name,
        "path": Deliver(run.name).path,
        "weights": run.owner.name,
        "settings": run.settings.model_dump(mode="json", exclude={"extends", "tokens_per_pass"}),
        "trained_on": list(dict.fromkeys(part.set for part in parts)),
        "paraphrased": list(dict.fromkeys(part.set for part in parts if part.pivot)),
    }


def _stages(plan: Plan, targets: Iterable[Stage]) -> dict[str, dict[str, list[str]]]:
    """For each rule that is used: the timing file of each of its `jobs`, and the rules that it comes `after`."""
    found: dict[str, dict[str, set[str]]] = {}
    for stage in plan.graph(targets):
        own = found.setdefault(stage.name, {"jobs": set(), "after": set()})
        own["jobs"].add(stage.fill(stage.place("timings", ".tsv")))
        own["after"] |= {earlier.name for earlier in plan.needs(stage).upstream}
    return {rule: {key: sorted(values) for key, values in own.items()} for rule, own in found.items()}
