from pathlib import Path

from qa.files import write_json
from qa.paths import ROOT
from qa.pipeline.stage import Needs, Stage
lazy from qa.augment.google import install
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan

REQUIREMENTS = ROOT / "envs" / "google.txt"


class InstallGoogle(Stage):
    """Build the Google translator's own environment with pip."""

    outputs = ("results/envs/google/",)

    def needs(self, plan: Plan) -> Needs:
        return Needs(settings={"requirements": plan.digest(REQUIREMENTS)})

    def make(self, job: Job) -> None:
        install(REQUIREMENTS, Path(self.path))
        write_json({"name": "Google Translate", "version": None}, Path(self.path, "source.json"))
