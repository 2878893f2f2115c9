"""Find out whether an adversary worked. An encoder can fool its own discriminator and still show the domain."""

from typing import Any

import numpy as np
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qa.models.batch import Batch, passes
from qa.train.batches import TrainingSet
from qa.train.objective import Objective

FOLDS = 4
# Windows of each domain. The share keeps the probe a small part of a short run.
FEWEST, MOST, SHARE = 16, 300, 0.1
TOKENS = 2048


@torch.inference_mode()
def probe(objective: Objective, data: TrainingSet, seed: int) -> dict[str, Any] | None:
    """How often the domain is read from [CLS]: by the discriminator, and by a new linear model on unseen passages."""
    pools = [np.flatnonzero(data.domains == domain) for domain in np.unique(data.domains)]
    each = int(np.clip(SHARE * len(data.windows) / len(pools), FEWEST, MOST))
    rows = np.concatenate([np.random.default_rng(seed).permutation(pool)[:each] for pool in pools])
    domains, passages = data.domains[rows], data.passages[rows]
    if len(pools) < 2 or len(set(passages)) < FOLDS:
        return None
    device, model = next(objective.eval().parameters()).device, objective.model
    summaries = torch.cat(
        [model(Batch.pack(own, device)).summary for own in passes((data.windows[row] for row in rows), TOKENS)]
    )
    own = objective.adversary.layers(summaries).argmax(dim=1).cpu()
    fresh = make_pipeline(StandardScaler(), RidgeClassifier(alpha=100, class_weight="balanced"))
    read = cross_val_predict(fresh, summaries.cpu().numpy(), domains, groups=passages, cv=GroupKFold(FOLDS))
    guesses = {"discriminator": own, "probe": read}
    accuracies = {name: round(float(balanced_accuracy_score(domains, guess)), 3) for name, guess in guesses.items()}
    return accuracies | {"chance": round(1 / len(pools), 3), "windows": len(rows)}
