"""What an experiment means in one study: its runs, its data and the runs that it builds on."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qa.config.schema import GROUPS, Experiment, Study, Training
from qa.errors import UserError, suggest
from qa.files import digest
from qa.pipeline import layout
from qa.pipeline.layout import Part


@dataclass
class Run:
    """One seed of one experiment. The first has the experiment's name; others add `@seed`."""

    study: Study
    experiment: str
    seed: int

    @classmethod
    def named(cls, study: Study, name: str) -> Run:
        runs = cls.all(study, name.partition("@")[0])
        if not (matching := [run for run in runs if run.name == name]):
            raise UserError(f"there is no run '{name}'. {suggest(name, [run.name for run in runs])}")
        return matching[0]

    @classmethod
    def all(cls, study: Study, experiment: str) -> list[Run]:
        if experiment not in study.experiments:
            raise UserError(f"there is no experiment '{experiment}'. {suggest(experiment, study.experiments)}")
        return [cls(study, experiment, seed) for seed in study.experiments[experiment].seeds]

    @property
    def settings(self) -> Experiment:
        return self.study.experiments[self.experiment]

    @property
    def name(self) -> str:
        return self.experiment if self.seed == self.settings.seeds[0] else f"{self.experiment}@{self.seed}"

    def sets(self, key: str) -> list[str]:
        """The sets that a setting names, directly or by group, in the config's order."""
        data, chosen = self.study.data, set()
        for name in getattr(self.settings, key):
            if name in GROUPS:
                chosen |= {data_set.name for data_set in getattr(data, name)}
            elif name in data.sets:
                chosen.add(name)
            else:
                raise self._fault(f"{key}: this study has no set '{name}'. {suggest(name, [*data.sets, *GROUPS])}")
        return [name for name in data.sets if name in chosen]

    def scored(self, split: str) -> list[Part]:
        return self._parts(self.sets("score_on"), split)

    def require_scored(self, split: str) -> list[Part]:
        if not (parts := self.scored(split)):
            raise self._fault(f"no set in {' or '.join(self.settings.score_on)} has a {split} split to score.")
        return parts

    @cached_property
    def train(self) -> list[Part]:
        """Originals first, then their paraphrases."""
        if not self.settings.epochs and self.settings.architecture != "bidaf":
            return []
        without = self.sets("without")
        originals = [
            *self._parts(self.sets("train_on"), "train"),
            *self._parts(self.sets("train_on_val"), "val"),
        ]
        originals = [part for part in originals if part.set not in without]
        if not originals:
            raise self._fault(
                f"no set in {' or '.join(self.settings.train_on) or 'train_on'} has a train split. "
                "Add one, change train_on, or set `epochs: 0` to score the encoder as it is."
            )
        if self.settings.adversary and len({part.set for part in originals}) < 2:
            raise self._fault(f"an adversary needs at least two domains, and only '{originals[0].set}' is trained on.")
        paraphrased, pivots = self.sets("paraphrase"), sorted(self.study.augment.pivots)
        return originals + [Part(*part[:2], pivot) for part in originals if part.set in paraphrased for pivot in pivots]

    @property
    def select(self) -> list[Part]:
        """The in-domain validation sets that it trains on, or else those that it is scored on."""
        if not self.settings.epochs or self.settings.cross_validation or self.settings.checkpoint == "last":
            return []
        trained = {part.set for part in self.train}
        in_domain = [data_set.name for data_set in self.study.data.in_domain if data_set.name in trained]
        candidates = self._parts(in_domain, "val") if in_domain else self.scored("val")
        return [part for part in candidates if part not in self.train]

    @property
    def held_out(self) -> list[Part]:
        """What cross-validation scores: the training questions of the sets that the model is meant for."""
        if not (self.settings.epochs and self.settings.cross_validation):
            return []
        if not (parts := [part for part in self.train if not part.pivot and part.set in self.sets("score_on")]):
            raise self._fault("cross_validation needs training questions from a set in score_on.")
        return parts

    @cached_property
    def parents(self) -> list[Run]:
        """An average takes every seed of its members; anything else takes this run's seed, or the first."""
        families = [Run.all(self.study, name) for name in self.settings.parents]
        if self.settings.origin in ("ensemble", "soup"):
            return [run.owner for family in families for run in family]
        return [next((run for run in family if run.seed == self.seed), family[0]).owner for family in families]

    @property
    def lineage(self) -> list[Run]:
        """This run, and every run whose weights went into it."""
        return [self, *(run for parent in self.parents for run in parent.lineage)]

    @cached_property
    def owner(self) -> Run:
        """The run that trains this one's model: one that it extends, if only the decoding differs."""
        if (base := self.settings.extends) and self.seed in self.study.experiments[base].seeds:
            own = {"extends", "decoder", "allow_null", "seeds"}
            if self.settings.model_dump(exclude=own) == self.study.experiments[base].model_dump(exclude=own):
                return Run(self.study, base, self.seed).owner
        return self

    @property
    def training(self) -> dict[str, Any]:
        return self.settings.model_dump(include=set(Training.model_fields))

    @property
    def words(self) -> str:
        """The name of its encoder's folder, or of BiDAF's vocabulary."""
        if self.parents:
            return self.parents[0].words
        if self.settings.architecture == "bidaf":
            return f"words-{digest([self.train, str(self.settings.vectors)])[:8]}"
        return encoder_name(self.settings.encoder)

    @property
    def tokenizer_folder(self) -> str:
        pattern = layout.VOCABULARY if self.settings.architecture == "bidaf" else layout.ENCODER
        return pattern.format(vocabulary=self.words, encoder=self.words)

    @property
    def tokenizer(self) -> str:
        """Runs with the same name here share their windows."""
        return "-".join([self.words, *(str(size or 0) for size in self.settings.windows.model_dump().values())])

    def _parts(self, names: list[str], split: str) -> list[Part]:
        return [Part(name, split) for name in names if self.study.data.sets[name].source(split)]

    def _fault(self, cause: str) -> UserError:
        return UserError(f"config.yaml: experiment '{self.experiment}': {cause}")


def encoder_name(encoder: str) -> str:
    """Safe in a path, and different for different encoders."""
    readable = re.sub(r"[^\w.-]", "_", encoder.rstrip("/").rpartition("/")[2])
    return f"{readable.strip('.')}-{digest(encoder)[:6]}"
