from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import urlsplit

from qa.errors import UserError, pick
from qa.files import digest_path, link
from qa.pipeline.stage import Machine, Needs, Resources, Stage
lazy from qa.config import schema
lazy from qa.config.schema import Study
lazy from qa.data.download import download
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan


class Download(Stage):
    """Fetch a data file and check its sha256."""

    download: str
    outputs = ("results/downloads/{download}",)

    @classmethod
    def of(cls, source: schema.Download) -> Self:
        """MRQA's training and dev files share their names, so each lies in a folder named by its checksum."""
        name = "".join(c for c in PurePosixPath(urlsplit(source.url).path).name if c.isalnum() or c in "._-")
        return cls(f"{source.sha256[:12]}/{name.strip('.') or 'file'}")

    def needs(self, plan: Plan) -> Needs:
        sources = [own.source(split) for own in plan.study.data.sets.values() for split in schema.SPLITS]
        sources += [experiment.vectors for experiment in plan.study.experiments.values()]
        known = {self.of(own).download: own for own in sources if isinstance(own, schema.Download)}
        source = pick(known, self.download, "download")
        return Needs(settings={"sha256": source.sha256}, options={"url": source.url})

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=500, runtime=120)

    def make(self, job: Job) -> None:
        # Kept outside results/, where a user can also put a file by hand.
        kept = Path("downloads", self.download)
        download(job.options["url"], job.settings["sha256"], kept)
        link(kept, self.path)


def source_file(source: schema.Source, plan: Plan, owner: str) -> tuple[dict[str, Stage], dict[str, str]]:
    """The input and the setting that stand for a file in the config."""
    if isinstance(source, schema.Download):
        job = Download.of(source)
        return {"download": job}, {"path": job.path, "sha256": source.sha256}
    if not (path := Path(source).expanduser()).is_file():
        raise UserError(f"config.yaml: {owner}: there is no file {path.absolute()}.")
    return {}, {"path": source, "sha256": plan.digest(path)}


def require_unchanged(file: dict[str, str]) -> None:
    """Call after reading a file that `source_file` described."""
    if digest_path(Path(file["path"]).expanduser()) != file["sha256"]:
        raise UserError(f"{file['path']} changed while the workflow ran. Run it again.")
