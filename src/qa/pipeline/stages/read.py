import logging
import os
from pathlib import Path

from qa.errors import UserError, pick
from qa.files import digest_path, write_json
from qa.pipeline.stage import Machine, Needs, Resources, Stage
from qa.pipeline.stages.download import require_unchanged, source_file
lazy from qa.config.schema import Split, Study
lazy from qa.data.check import describe
lazy from qa.data.parquet import write_examples
lazy from qa.data.read import Use, read_file
lazy from qa.data.split import deal_folds, sample, split_by_passage
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan

log = logging.getLogger(__name__)


class Read(Stage):
    """Read, check, split and sample one split of one set."""

    set: str
    split: str
    outputs = ("results/examples/{set}/{split}.parquet", "results/examples/{set}/{split}.json")
    priority = 10  # So that bad files fail early.

    def needs(self, plan: Plan) -> Needs:
        data_set = pick(plan.study.data.sets, self.set, "set")
        if not (source := data_set.source(self.split)):
            raise UserError(f"config.yaml: the set '{self.set}' has no {self.split} split.")
        inputs, file = source_file(source, plan, f"the set '{self.set}'")
        cut = data_set.split.model_dump() if data_set.split and self.split in data_set.split.parts else None
        limit = getattr(data_set, f"max_{self.split}")
        folds = data_set.folds if self.split == "train" else None
        seed = plan.study.data_seed if cut or limit or folds else None
        named = () if inputs else plan.documents(Path(file["path"]).expanduser())
        documents = {os.path.relpath(path, Path(file["path"]).expanduser().parent): plan.digest(path) for path in named}
        settings = {"file": file, "documents": documents, "split": cut, "limit": limit, "folds": folds}
        return Needs(inputs, settings | {"data_seed": seed})

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources(mem_mb=4000)

    def make(self, job: Job) -> None:
        settings = job.settings
        reading = read_file(path := Path(settings["file"]["path"]).expanduser())
        require_unchanged(settings["file"])
        if set(map(digest_path, reading.documents)) != set(settings["documents"].values()):
            reading.require(Use.ASK)
            raise UserError(f"a document that {path} names changed while the workflow ran. Run it again.")
        examples = reading.require(Use.TRAIN if self.split == "train" else Use.SCORE)
        if self.split == "train" and not examples[0].labelled:
            raise UserError(f"{path} has no answers to train on. A table needs a column named 'answer'.")
        if settings["split"]:
            examples = split_by_passage(examples, Split(**settings["split"]), settings["data_seed"])[self.split]
        examples = sample(examples, settings["limit"], settings["data_seed"])
        if settings["folds"]:
            examples = deal_folds(examples, settings["folds"], settings["data_seed"])
        write_examples(examples, self.path)

        reading.notes["answers not found where stated"] = len(reading.problems)
        notes = +reading.notes
        counts = settings["file"] | {"questions_in_file": len(reading.examples)} | describe(examples)
        write_json(counts | {"notes": notes}, self.paths[1])
        remarks = "".join(f"; {count} {what}" for what, count in notes.items())
        log.info("%d of the file's %d questions%s.", len(examples), len(reading.examples), remarks)
