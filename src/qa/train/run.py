"""One training run, from its files to a saved model."""

import logging
import shutil
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qa import __version__
from qa.card import read_card, write_card
from qa.errors import UserError
from qa.files import read_json, write_json
from qa.hardware import pick_device
from qa.models.storage import write_weights
from qa.store import Entry
from qa.train.batches import Batches
from qa.train.checkpoint import Checkpoint
from qa.train.cross_validation import cross_validate
from qa.train.data import gather
from qa.train.job import Job
from qa.train.loop import Loop
from qa.train.monitor import Monitor
from qa.train.start import build_objective
from qa.train.validation import Validation

log = logging.getLogger(__name__)


def train(job: Job, entry: Entry, target: Path) -> None:
    """Write the model to `target`. Checkpoints go to the store `entry`, and a second call resumes from them."""
    settings = job.settings
    data, counts = gather(job.train, settings)
    knows_null = counts["unanswerable"] > 0 or any(read_card(parent)["knows_null"] for parent in job.parents)
    batches = Batches(data, settings, job.seed)
    if job.train and not batches.total:
        raise UserError("no window is left to train on; see train_limits and keep_empty_windows.")
    history: dict[str, Any] = {"data": dict(counts), "steps": batches.total}
    log.info("Training data: %s", history["data"])
    if job.held_out:
        history["cross_validation"] = cross_validate(job, data, knows_null, entry.work)
        history["steps"] = round(history["cross_validation"]["chosen"] * batches.total)

    objective = build_objective(job)
    if stop := history["steps"]:
        validation = Validation([part.load() for part in job.select], knows_null) if job.select else None
        intervals = (settings.evaluate_every, batches.per_epoch)
        evaluate_at = {stop, *(step for every in intervals for step in range(every, stop, every))}
        checkpoint = Checkpoint(entry.work / "checkpoint.safetensors", job.checkpoint_minutes)
        loop = Loop(objective.to(pick_device()), batches, checkpoint, Monitor(job.curves))
        history |= asdict(loop.run(stop, validation, evaluate_at))
        history |= {"device": loop.device.type, "dtype": str(loop.dtype).removeprefix("torch.")}
    elif job.origin == "encoder" and not getattr(objective.model, "head_is_trained", False):
        log.warning("This model's answer head is random and was not trained, so its answers mean nothing.")

    shape = write_weights(objective.model.cpu(), target)
    for file in job.tokenizer.glob("*token*"):
        shutil.copyfile(file, target / file.name)
    source = job.tokenizer / "source.json"
    card = {
        "shape": shape,
        "windows": settings.windows.model_dump(),
        "knows_null": knows_null,
        "encoder": read_json(source) if source.exists() else None,
        "stored": entry.name,
        "versions": {"robust-qa": __version__}
        | {name: version(name) for name in ("torch", "transformers", "tokenizers")},
    }
    write_card(card, target)
    write_json(history, target / "training.json")
