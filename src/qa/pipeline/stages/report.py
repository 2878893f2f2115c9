import logging
from collections.abc import Iterable
from pathlib import Path

from qa.paths import PACKAGE
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.relabel import examples_of
from qa.pipeline.stages.score import scores_of
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import Study
lazy from qa.evaluate.report.page import write_report
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan

log = logging.getLogger(__name__)


class Report(Stage):
    """Compare the experiments that the config's `report` lists."""

    outputs = ("results/report.html", "results/report/")

    def needs(self, plan: Plan) -> Needs:
        scores = scores_of(plan, plan.study.report.experiments, plan.study.report.splits)
        behind = [plan.needs(score) for score in scores]
        lineage = [run for score in scores for run in plan.run(score.experiment).owner.lineage]
        trained = list(dict.fromkeys(Train(run.name) for run in lineage))
        paraphrased = sorted({part for run in lineage for part in run.train if part.pivot})
        settings = {
            "entries": [
                {**vars(score), "result": score.path} | {role: own.paths[role] for role in ("answers", "examples")}
                for score, own in zip(scores, behind, strict=True)
            ],
            "trained": [own.path for own in trained],
            "paraphrased": [
                [*part, examples_of(part).path, examples_of(part._replace(pivot=None)).path] for part in paraphrased
            ],
            "stages": _stages(plan, scores),
            "templates": plan.digest(PACKAGE / "evaluate" / "report" / "templates"),
        }
        # A result can stay the same while the answers behind it change.
        return Needs({"read": [*scores, *trained, *(stage for own in behind for stage in own.upstream)]}, settings)

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=4000)

    def make(self, job: Job) -> None:
        write_report(job.settings, *map(Path, self.paths))
        log.info("Open %s", Path(self.path).resolve())


def _stages(plan: Plan, targets: Iterable[Stage]) -> dict[str, dict[str, list[str]]]:
    """For each rule that is used: the timing file of each of its `jobs`, and the rules that it comes `after`."""
    found: dict[str, dict[str, set[str]]] = {}
    for stage in plan.graph(targets):
        own = found.setdefault(stage.name, {"jobs": set(), "after": set()})
        own["jobs"].add(stage.fill(stage.place("timings", ".tsv")))
        own["after"] |= {earlier.name for earlier in plan.needs(stage).upstream}
    return {rule: {key: sorted(values) for key, values in own.items()} for rule, own in found.items()}
