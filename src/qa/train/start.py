"""The weights that a run starts from."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from tokenizers import Tokenizer

from qa.config import registry
from qa.errors import UserError
from qa.files import read_json
from qa.hub import Pretrained
from qa.inference.abstention import can_abstain
from qa.inference.backends.pytorch import load_model, predict
from qa.inference.card import read_card
from qa.models.base import QAModel
from qa.text.cut import Cutter
from qa.text.window import Window
from qa.train.assignment import Assignment
from qa.train.data import domains
from qa.train.objective import Objective


def build_objective(run: Assignment, windows: Sequence[Window]) -> Objective:
    """The same run, on the same training windows, always gives the same weights."""
    torch.manual_seed(run.seed)
    model = _model(run)
    if run.origin == "experts" and windows:
        model.get_submodule("gate").standardise(windows)  # type: ignore[operator]
    if not (run.settings.adversary and run.train):
        return Objective(model)
    width = model.get_submodule("encoder.stock").config.hidden_size  # type: ignore[union-attr]
    adversary = registry.load(registry.ADVERSARY)(width, len(set(domains(run.train, run.settings))))
    return Objective(model, adversary, run.settings.adversary.weight)


def published_with_null(run: Assignment, start: QAModel) -> bool:
    """Whether the published model that a run goes back to was taught to abstain."""
    if run.parents or not getattr(start, "head_is_trained", False):
        return any(read_card(parent).get("published_with_null") for parent in run.parents)
    cutter = Cutter(Tokenizer.from_file(str(run.tokenizer / "tokenizer.json")), run.settings.windows)
    return can_abstain(partial(predict, start.eval()), cutter)


def _model(run: Assignment) -> QAModel:
    settings = run.settings
    architecture = registry.load(registry.ARCHITECTURES[settings.architecture])

    def fresh() -> QAModel:
        if settings.architecture == "bidaf":
            return architecture.fresh(run.tokenizer)
        folder = Pretrained(**read_json(run.tokenizer / "source.json")).folder()
        return architecture.pretrained(folder, settings.head, settings.fresh_head)

    if run.origin == "encoder":
        return fresh()
    if any(_vocabulary(parent) != _vocabulary(run.tokenizer) for parent in run.parents):
        raise UserError(f"the experiments in '{run.origin}' do not share one tokenizer.")
    if run.origin == "start_from":
        return load_model(run.parents[0])
    if run.origin == "soup":
        return _soup(run.parents)
    mixture = registry.load(registry.ARCHITECTURES["mixture"])
    members = [load_model(parent) for parent in run.parents]
    if run.origin == "ensemble":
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
