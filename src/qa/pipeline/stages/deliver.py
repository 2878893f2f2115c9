from qa.files import fill_folder, read_json
from qa.pipeline.stage import Needs, Stage
from qa.pipeline.stages.train import Train
from qa.pipeline.stages.tune import Tune, unseen_validation
lazy from qa.inference.card import may_answer_null, read_card, write_card
lazy from qa.pipeline.job import Job
lazy from qa.pipeline.plan import Plan


class Deliver(Stage):
    """Copy the weights out, with the experiment's decoder. A failed training never gets this far."""

    run: str
    outputs = ("results/models/{run}/",)

    def needs(self, plan: Plan) -> Needs:
        run = plan.run(self.run)
        inputs: dict[str, Stage] = {"model": Train(run.owner.name)}
        if run.fits_decoder or unseen_validation(run):
            inputs["fitted"] = Tune(self.run)
        return Needs(inputs, run.settings.model_dump(include={"decoder", "allow_null"}))

    def make(self, job: Job) -> None:
        card = read_card(job.inputs["model"])
        fitted = read_json(path) if (path := job.inputs.get("fitted")) else {}
        calibration = fitted.pop("calibration", None)
        decoder = job.settings["decoder"] | fitted | {"allow_null": may_answer_null(card, job.settings["allow_null"])}
        fill_folder(job.inputs["model"], self.path)
        write_card(card | {"decoder": decoder, "calibration": calibration}, self.path)
