import logging

from qa.files import read_json, write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.read import Read
from qa.pipeline.stages.translate import Translate
lazy from qa.augment.relabel import Relabeller
lazy from qa.data.parquet import load_examples, write_examples
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Part

log = logging.getLogger(__name__)


class Relabel(Stage):
    """Rebuild the passages and find each answer in its new sentence."""

    set: str
    trip: str
    outputs = (
        "results/augmented/{set}/{trip}.parquet",
        "results/augmented/{set}/{trip}.json",
        "results/refused/{set}/{trip}.json",
    )

    def needs(self, plan: Plan) -> Needs:
        trips = Translate(self.set, self.trip)
        settings = plan.study.augment.model_dump(include={"language", "candidates", "min_similarity"})
        inputs = {"examples": Read(self.set, trips.part.split), "trips": trips}
        return Needs(inputs, settings | {"pivot": trips.part.pivot})

    def make(self, job: Job) -> None:
        trips = read_json(job.inputs["trips"])
        relabeller = Relabeller(trips, **job.settings)
        kept = list(relabeller(load_examples(job.inputs["examples"])))
        write_examples(
            [paraphrase.example for paraphrase in kept],
            self.path,
            source_id=[paraphrase.source_id for paraphrase in kept],
            pivot=[job.settings["pivot"]] * len(kept),
            repeat=[paraphrase.repeat for paraphrase in kept],
            similarity=[paraphrase.similarity for paraphrase in kept],
            reworded=[paraphrase.reworded for paraphrase in kept],
        )
        write_json(relabeller.counts | trips["counts"], self.paths[1])
        write_json(relabeller.refused, self.paths[2])
        log.info(
            "%(kept)d kept, %(answer_sentence_reworded)d of them with the answer's sentence reworded; "
            "%(duplicate)d duplicate, %(dropped)d dropped.",
            relabeller.counts,
        )


def examples_of(part: Part) -> Stage:
    """The job that makes a part's examples. Their counts lie beside them, as JSON."""
    return Relabel(part.set, Translate.of(part).trip) if part.pivot else Read(part.set, part.split)
