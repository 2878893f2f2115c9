import logging

from qa.errors import UserError
from qa.files import write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.predict import scored_inputs, scored_questions, scored_sets
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import DecoderSettings
lazy from qa.evaluate.calibration import calibrate
lazy from qa.inference.card import may_answer_null, read_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan

log = logging.getLogger(__name__)


class Tune(Stage):
    """Fit the null threshold or the temperature on the validation split."""

    run: str
    outputs = ("results/decoders/{run}.json",)

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        inputs = scored_inputs(run, "val") | {"model": Train(run.owner.name)}
        return Needs(inputs, run.settings.model_dump(include={"decoder", "allow_null"}))

    def make(self, job: Job) -> None:
        sets = scored_sets(job)
        if not all(examples[0].labelled for examples in sets.values()):
            raise UserError("a decoder is fitted on the validation splits, and one of them has no answers.")
        decoder = calibrate(
            DecoderSettings(**job.settings["decoder"]),
            may_answer_null(read_card(job.inputs["model"]), job.settings["allow_null"]),
            lambda: (question[1:] for question in scored_questions(job, sets)),
        )
        write_json({"threshold": decoder.threshold, "temperature": decoder.temperature}, self.path)
        log.info("Threshold %.3f, temperature %.3f.", decoder.threshold, decoder.temperature)
