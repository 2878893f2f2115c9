"""Choose how long to train from the training questions themselves, a fold of passages at a time."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from qa.data.parquet import load_column
from qa.errors import UserError
from qa.files import digest, read_json, write_json
from qa.train.assignment import Assignment
from qa.train.batches import Batches, TrainingSet
from qa.train.checkpoint import Checkpoint
from qa.train.loop import Loop
from qa.train.monitor import Monitor
from qa.train.start import build_objective
from qa.train.team import Team
from qa.train.validation import Validation

log = logging.getLogger(__name__)


def cross_validate(run: Assignment, data: TrainingSet, allow_null: bool, work: Path, team: Team) -> dict[str, Any]:
    """Returns held-out `f1` at each of `shares` of the run, from 0 to 1, and the `chosen` share."""
    assert run.settings.cross_validation
    folds, checks = run.settings.cross_validation.folds, run.settings.cross_validation.checks
    loaded = [part.load() for part in run.held_out]
    # By row. The questions that this model is to be scored on must not choose its steps.
    passages = [
        {
            row: key
            for row, key in enumerate(load_column(part.examples, "passage_key"))
            if examples[row].fold != (run.fold or None)
        }
        for part, (examples, _) in zip(run.held_out, loaded, strict=True)
    ]
    # Dealt out set by set, so that every fold has some of each.
    order = dict.fromkeys(p for own in passages for p in sorted(own.values(), key=lambda p: digest([run.seed, p])))
    if len(order) < folds:
        raise UserError(f"cross_validation: {folds} folds need as many passages, and there are {len(order)}.")
    shares = [check / checks for check in range(checks + 1)]
    totals = np.zeros(len(shares))
    for fold in range(folds):
        held = set(list(order)[fold::folds])
        if (saved := work / f"fold_{fold}.json").exists():
            held_out_f1 = read_json(saved)
        else:
            log.info("Fold %d of %d.", fold + 1, folds)
            sets = [
                (examples, [window for window in windows if own.get(window.example) in held])
                for (examples, windows), own in zip(loaded, passages, strict=True)
            ]
            batches = Batches(data.where(~np.isin(data.passages, list(held))), run.settings, run.seed)
            steps = [round(share * batches.total) for share in shares]
            checkpoint = Checkpoint(work / f"fold_{fold}.safetensors", run.checkpoint_minutes)
            loop = Loop(
                build_objective(run, batches.data.windows).to(team.pick_device()), batches, checkpoint, Monitor(), team
            )
            record = loop.run(batches.total, Validation(sets, allow_null, team), steps)
            scores = {own["step"]: own["val_f1"] for own in record.evaluations}
            held_out_f1 = [scores[step] for step in steps]
            if team.leads:
                write_json(held_out_f1, saved)
                checkpoint.path.unlink(missing_ok=True)
            del loop
        totals += np.array(held_out_f1) * sum(p in held for own in passages for p in own.values())
    f1 = totals / sum(map(len, passages))
    log.info(
        "Held-out F1 by share of the run: %s",
        {round(s, 2): round(float(f), 2) for s, f in zip(shares, f1, strict=True)},
    )
    return {"shares": shares, "f1": f1.tolist(), "chosen": shares[int(f1.argmax())]}
