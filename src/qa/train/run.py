"""One training run, from its files to a saved model."""

import logging
import shutil
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qa import __version__
from qa.config import registry
from qa.errors import UserError
from qa.files import read_json, write_json
from qa.inference.card import read_card, write_card
from qa.models.storage import write_weights
from qa.train.assignment import Assignment
from qa.train.batches import Batches
from qa.train.checkpoint import Checkpoint
from qa.train.cross_validation import cross_validate
from qa.train.data import gather
from qa.train.launch import launch
from qa.train.loop import Loop
from qa.train.monitor import Monitor
from qa.train.start import build_objective, published_with_null
from qa.train.team import ALONE, Team
from qa.train.validation import Validation
lazy from qa.train.probe import probe

log = logging.getLogger(__name__)


def train(run: Assignment, work: Path, target: Path) -> None:
    """Write the model to `target`. Checkpoints go to `work`, and a second call resumes from them."""
    if run.workers > 1 and run.train:
        launch(run, work, target)
    else:
        take_part(run, work, target, ALONE)


def take_part(run: Assignment, work: Path, target: Path, team: Team) -> None:
    """What each worker does."""
    for head in run.heads:
        registry.load(head)
    settings = run.settings
    data, counts = gather(run)
    knows_null = counts["unanswerable"] > 0 or any(read_card(parent)["knows_null"] for parent in run.parents)
    batches = Batches(data, settings, run.seed)
    if run.train and not batches.total:
        raise UserError("no window is left to train on; see train_limits and keep_empty_windows.")
    history: dict[str, Any] = {"data": dict(counts), "steps": batches.total}
    log.info("Training data: %s", history["data"])
    if run.held_out:
        history["cross_validation"] = cross_validate(run, data, knows_null, work, team)
        history["steps"] = round(history["cross_validation"]["chosen"] * batches.total)

    objective = build_objective(run, data.windows)
    abstained = published_with_null(run, objective.model)
    if stop := history["steps"]:
        validation = Validation([part.load() for part in run.select], knows_null, team) if run.select else None
        intervals = (settings.evaluate_every, batches.per_epoch)
        evaluate_at = {stop, *(step for every in intervals for step in range(every, stop, every))}
        checkpoint = Checkpoint(work / "checkpoint.safetensors", run.checkpoint_minutes)
        loop = Loop(
            objective.to(team.pick_device()), batches, checkpoint, Monitor(run.curves if team.leads else None), team
        )
        history |= asdict(loop.run(stop, validation, evaluate_at))
        history |= {"device": loop.device.type, "dtype": str(loop.dtype).removeprefix("torch."), "workers": team.size}
    elif run.origin == "encoder" and not getattr(objective.model, "head_is_trained", False):
        log.warning("This model's answer head is random and was not trained, so its answers mean nothing.")
    if not team.leads:
        return

    if objective.adversary and stop:
        history["domain_accuracy"] = probe(objective, data, run.seed)
        log.info("The domain is read from [CLS] this often: %s", history["domain_accuracy"])
    shape = write_weights(objective.model.cpu(), target)
    for file in run.tokenizer.glob("*token*"):
        shutil.copyfile(file, target / file.name)
    source = run.tokenizer / "source.json"
    card = {
        "shape": shape,
        "windows": settings.windows.model_dump(),
        "knows_null": knows_null,
        "published_with_null": abstained,
        "encoder": read_json(source) if source.exists() else None,
        "versions": {"robust-qa": __version__}
        | {name: version(name) for name in ("torch", "transformers", "tokenizers")},
    }
    write_card(card, target)
    write_json(history, target / "training.json")
