"""The weights that a run starts from."""

from pathlib import Path

import torch

from qa.config import registry
from qa.errors import UserError
from qa.files import read_json
from qa.hub import Pretrained
from qa.models.base import QAModel
from qa.models.storage import load_model
from qa.train.job import Job
from qa.train.objective import Objective


def build_objective(job: Job) -> Objective:
    """The same job always gives the same weights."""
    torch.manual_seed(job.seed)
    model = _model(job)
    if not (job.settings.adversary and job.train):
        return Objective(model)
    width = model.get_submodule("encoder.stock").config.hidden_size  # type: ignore[union-attr]
    adversary = registry.load(registry.ADVERSARY)(width, len({part.set for part in job.train}))
    return Objective(model, adversary, job.settings.adversary.weight)


def _model(job: Job) -> QAModel:
    settings = job.settings
    architecture = registry.load(registry.ARCHITECTURES[settings.architecture])

    def fresh() -> QAModel:
        if settings.architecture == "bidaf":
            return architecture.fresh(job.tokenizer)
        folder = Pretrained(**read_json(job.tokenizer / "source.json")).folder()
        return architecture.pretrained(folder, settings.head, settings.fresh_head)

    if job.origin == "encoder":
        return fresh()
    if any(_vocabulary(parent) != _vocabulary(job.tokenizer) for parent in job.parents):
        raise UserError(f"the experiments in '{job.origin}' do not share one tokenizer.")
    if job.origin == "start_from":
        return load_model(job.parents[0])
    if job.origin == "soup":
        return _soup(job.parents)
    mixture = registry.load(registry.ARCHITECTURES["mixture"])
    members = [load_model(parent) for parent in job.parents]
    if job.origin == "ensemble":
        return mixture(members, None)
    if not all(hasattr(member, "freeze_below_top") for member in members):
        raise UserError("each of 'experts' must be a single transformer.")
    for member in members if settings.train_experts == "top" else ():
        member.freeze_below_top()  # type: ignore[operator]
    return mixture(members, fresh().get_submodule("encoder.stock").get_input_embeddings().weight)  # type: ignore[operator]


def _vocabulary(folder: Path) -> object:
    tokenizer = read_json(folder / "tokenizer.json")
    return tokenizer["model"]["vocab"], tokenizer["normalizer"]


def _soup(folders: list[Path]) -> QAModel:
    model = load_model(folders[0])
    mean = model.state_dict()
    for count, folder in enumerate(folders[1:], 2):
        weights = load_model(folder).state_dict()
        if {k: v.shape for k, v in weights.items()} != {k: v.shape for k, v in mean.items()}:
            raise UserError("the experiments in 'soup' must have the same encoder and head.")
        for name, value in weights.items():
            if value.is_floating_point():
                mean[name].lerp_(value, 1 / count)
    return model
