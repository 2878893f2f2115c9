"""What an experiment means in one study: its runs, its data and the runs that it builds on."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from qa.config import registry
from qa.config.schema import GROUPS, Experiment, Study, Training
from qa.errors import UserError, pick, suggest
from qa.files import digest

# These shape a model that is not trained too, or change no result.
_NOT_WORK = {"architecture", "head", "fresh_head", "windows", "precision", "epochs", "tokens_per_pass"}
_METHODS = ("adversary", "cross_validation", "experts", "paraphrase", "train_on_val")


class NotInStudy(UserError):
    """This study cannot run an experiment. It fails only when it is asked for."""


class Part(NamedTuple):
    """One split of a set, or its paraphrases through one pivot."""

    set: str
    split: str
    pivot: str | None = None


@dataclass
class Run:
    """One seed of one experiment. The first has the experiment's name; others add `@seed`.

    One that leaves a fold of the training questions out, so that it can be scored on them, adds `+fold`.
    """

    study: Study
    experiment: str
    seed: int
    fold: int = 0

    @classmethod
    def named(cls, study: Study, name: str) -> Run:
        runs = cls.all(study, re.split("[@+]", name)[0])
        runs += [own for run in runs for own in run.folds] if "+" in name else []
        return pick({run.name: run for run in runs}, name, "run")

    @classmethod
    def all(cls, study: Study, experiment: str) -> list[Run]:
        return [cls(study, experiment, seed) for seed in pick(study.experiments, experiment, "experiment").seeds]

    @classmethod
    def first_with(cls, study: Study, attribute: str, wanted: str) -> Run:
        for name in study.experiments:
            with suppress(NotInStudy):
                if getattr(run := cls.named(study, name), attribute) == wanted:
                    return run
        raise UserError(f"no experiment uses the tokenizer '{wanted}'.")

    @property
    def settings(self) -> Experiment:
        return self.study.experiments[self.experiment]

    @property
    def name(self) -> str:
        return (
            self.experiment
            + f"@{self.seed}" * (self.seed != self.settings.seeds[0])
            + f"+{self.fold}" * bool(self.fold)
        )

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
        sets = self.study.data.sets
        return [Part(name, own) for name in self.sets("score_on") if (own := sets[name].standing_for(split))]

    def is_folded(self, part: Part) -> bool:
        return part.split == "train" and bool(self.study.data.sets[part.set].folds)

    @cached_property
    def learned(self) -> list[Part]:
        """All that went into its weights."""
        return list(dict.fromkeys(part for run in self.lineage if run.settings.epochs for part in run.train))

    @property
    def folds(self) -> list[Run]:
        """The runs that answer for this one on the questions that it learned."""
        counts = [self.study.data.sets[part.set].folds or 0 for part in self.learned if self.is_folded(part)]
        return [replace(self, fold=fold) for fold in range(1, max(counts, default=0) + 1)]

    def require_scored(self, split: str) -> list[Part]:
        if not (parts := self.scored(split)):
            raise self._fault(f"no set in {' or '.join(self.settings.score_on)} has a {split} split to score.")
        return parts

    @cached_property
    def train(self) -> list[Part]:
        """Originals first, then their paraphrases."""
        if idle := self._idle_settings:
            raise self._fault(
                f"it sets {' and '.join(idle)}, yet has `epochs: 0`, its own or inherited, and so would train nothing. "
                "Give it epochs."
            )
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
        paraphrased, pivots = self.sets("paraphrase"), sorted(self.study.augment.pivots)
        made = [Part(*part[:2], pivot) for part in originals if part.set in paraphrased for pivot in pivots]
        if self.settings.paraphrase and not made:
            raise self._fault("paraphrase needs a pivot, and a set that is trained on. It would do nothing.")
        if self.settings.adversary and len({part.set for part in originals}) < 2 and not made:
            raise self._fault(f"an adversary needs at least two domains, and only '{originals[0].set}' is trained on.")
        return originals + made

    @property
    def _idle_settings(self) -> list[str]:
        """Those that ask for training, in an experiment that does none."""
        own = self.settings
        if own.epochs or own.origin in ("ensemble", "soup"):
            return []
        idle = [key for key in _METHODS if getattr(own, key)]
        if own.extends:
            base = Run(self.study, own.extends, self.seed)
            work = sorted({"train_on", "without", *Training.model_fields} - _NOT_WORK)
            idle += [key for key in work if getattr(own, key) and getattr(own, key) != getattr(base.settings, key)]
            idle += base._idle_settings
        return list(dict.fromkeys(idle))

    @property
    def select(self) -> list[Part]:
        """The in-domain validation sets that it trains on, or else those that it is scored on."""
        if not self.settings.epochs or self.settings.cross_validation or not self.settings.keeps_best_checkpoint:
            return []
        trained = {part.set for part in self.train}
        in_domain = [data_set.name for data_set in self.study.data.in_domain if data_set.name in trained]
        candidates = self._parts(in_domain or self.sets("score_on"), "val")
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
            whole = [run.owner for family in families for run in family]
        else:
            whole = [next((run for run in family if run.seed == self.seed), family[0]).owner for family in families]
        return [run.folds[self.fold - 1] if self.fold and self.fold <= len(run.folds) else run for run in whole]

    @property
    def lineage(self) -> list[Run]:
        """This run, and every run whose weights went into it."""
        return [self, *(run for parent in self.parents for run in parent.lineage)]

    @cached_property
    def owner(self) -> Run:
        """The run that trains this one's model: one that it extends, if only the decoding differs."""
        if (base := self.settings.extends) and self.seed in self.study.experiments[base].seeds:
            own = {"extends", "decoder", "allow_null", "seeds", "tokens_per_pass"}
            if self.settings.model_dump(exclude=own) == self.study.experiments[base].model_dump(exclude=own):
                return Run(self.study, base, self.seed, self.fold).owner
        return self

    @property
    def training(self) -> dict[str, Any]:
        return self.settings.model_dump(include=set(Training.model_fields) - {"tokens_per_pass"})

    @property
    def heads(self) -> list[str]:
        """The `module:Class` of each head that is in its model, or went into it."""
        names = [run.settings.head for run in self.lineage if run.settings.architecture == "transformer"]
        return sorted({registry.HEADS.get(name, name) for name in names})

    @property
    def modules(self) -> list[str]:
        """The code of its model that the config chooses."""
        references = self.heads
        for settings in (run.settings for run in self.lineage):
            references.append(registry.ARCHITECTURES[settings.architecture])
            references += [registry.ARCHITECTURES["mixture"]] * bool(settings.experts or settings.ensemble)
            references += [registry.ADVERSARY] * bool(settings.adversary)
        return sorted(set(map(registry.module_of, references)))

    @property
    def fits_decoder(self) -> bool:
        return self.settings.decoder.threshold == "tune" or self.settings.decoder.temperature == "fit"

    @property
    def words(self) -> str:
        """The name of its encoder's folder, or of BiDAF's vocabulary."""
        if self.parents:
            return self.parents[0].words
        if self.settings.architecture == "bidaf":
            return f"words-{digest([self.train, str(self.settings.vectors)])[:8]}"
        return encoder_name(self.settings.encoder)

    @property
    def tokenizer(self) -> str:
        """Runs with the same name here share their windows."""
        return "-".join([self.words, *(str(size or 0) for size in self.settings.windows.model_dump().values())])

    def _parts(self, names: list[str], split: str) -> list[Part]:
        return [Part(name, split) for name in names if self.study.data.sets[name].source(split)]

    def _fault(self, cause: str) -> UserError:
        return NotInStudy(f"config.yaml: experiment '{self.experiment}': {cause}")


def encoder_name(encoder: str) -> str:
    """Safe in a path, and different for different encoders."""
    readable = re.sub(r"[^\w.-]", "_", encoder.rstrip("/").rpartition("/")[2])
    return f"{readable.strip('.')}-{digest(encoder)[:6]}"
