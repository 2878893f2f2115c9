import logging
from dataclasses import asdict

from qa.config import registry
from qa.errors import UserError
from qa.files import write_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.predict import scored_inputs, scored_questions, scored_sets
from qa.pipeline.stages.train import Train
lazy from qa.config.schema import DecoderSettings
lazy from qa.evaluate.calibration import calibrate, fit_confidence
lazy from qa.inference.card import may_answer_null, read_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan
lazy from qa.pipeline.runs import Run

log = logging.getLogger(__name__)


class Tune(Stage):
    """Fit the confidence, and if asked the null threshold or the temperature, on the validation split."""

    run: str
    outputs = ("results/decoders/{run}.json",)

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        inputs = scored_inputs(run, "val") | {"model": Train(run.owner.name)}
        settings = run.settings.model_dump(include={"decoder", "allow_null"})
        settings |= {"needs_labels": run.fits_decoder, "unseen": unseen_validation(run)}
        return Needs(inputs, settings, modules=decoder_modules(run.settings.decoder.method))

    def make(self, job: Job) -> None:
        sets = scored_sets(job)
        if job.settings["needs_labels"] and not all(examples[0].labelled for examples in sets.values()):
            raise UserError("a decoder is fitted on the validation splits, and one of them has no answers.")
        decoder = calibrate(
            DecoderSettings(**job.settings["decoder"]),
            may_answer_null(read_card(job.inputs["model"]), job.settings["allow_null"]),
            lambda: (question[1:] for question in scored_questions(job, sets)),
        )
        usable = [name for name in job.settings["unseen"] if sets[name][0].labelled]
        fitted = fit_confidence(decoder, (own[1:] for own in scored_questions(job, sets) if own[0] in usable))
        numbers = {"threshold": decoder.threshold, "temperature": decoder.temperature}
        write_json(numbers | {"calibration": fitted and asdict(fitted)}, self.path)
        log.info("Threshold %.3f, temperature %.3f.", decoder.threshold, decoder.temperature)
        if not fitted:
            log.info("Too few labelled validation questions were not trained on, so scores stay the model's own.")


def unseen_validation(run: Run) -> list[str]:
    """The sets that confidence can be fitted on: a model is too sure of what it was trained on."""
    return [part.set for part in run.scored("val") if run.is_folded(part) or part not in run.learned]


def decoder_modules(*methods: str) -> list[str]:
    return sorted({registry.module_of(registry.DECODERS[method]) for method in methods})
