"""Each job's inputs and recipe. There is one method per rule, which takes the rule's wildcards.

A recipe holds the settings that change a job's output, digests of the user's files that it reads and a
digest of its code. It is the rule's only param, so Snakemake reruns the job exactly when it changes.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from qa.config import registry
from qa.config.schema import SPLITS, Download, Source, Study, Translation
from qa.errors import UserError, suggest
from qa.files import digest_path
from qa.paths import PACKAGE, ROOT
from qa.pipeline import layout
from qa.pipeline.code import code_digest
from qa.pipeline.graph import stages
from qa.pipeline.layout import Part
from qa.pipeline.runs import Run, encoder_name

Inputs = dict[str, str | list[str]]
FIRST: Inputs = {"provenance": layout.PROVENANCE}


class Job(NamedTuple):
    inputs: Inputs
    settings: dict[str, Any]
    modules: Iterable[str] = ()  # Code that the config names, and so no import shows.
    skip: tuple[str, ...] = ()  # Code that is imported, yet must not rerun the job.


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.job = cache(self._job)
        self._run = cache(lambda name: Run.named(study, name))
        self._digest = cache(digest_path)

    def _job(self, rule: str, **wildcards: str) -> tuple[Inputs, str]:
        job: Job = getattr(self, rule)(**wildcards)
        recipe = job.settings | {"code": code_digest(rule, job.modules, job.skip)}
        return job.inputs, json.dumps(recipe, sort_keys=True, ensure_ascii=False)

    def download(self, download: str) -> Job:
        sources = [own.source(split) for own in self.study.data.sets.values() for split in SPLITS]
        sources += [experiment.vectors for experiment in self.study.experiments.values()]
        known = {layout.download_name(source): source for source in sources if isinstance(source, Download)}
        return Job(FIRST, _pick(known, download, "download").model_dump())

    def fetch_encoder(self, encoder: str) -> Job:
        known = {encoder_name(own.encoder): own.encoder for own in self.study.experiments.values()}
        return Job(FIRST, self._pretrained(_pick(known, encoder, "encoder")))

    def fetch_translator(self) -> Job:
        return Job(FIRST, self._pretrained(self.study.augment.model))

    def install_google(self) -> Job:
        return Job(FIRST, {"requirements": self._digest(ROOT / "envs" / "google.txt")})

    def read(self, set: str, split: str) -> Job:
        data_set = _pick(self.study.data.sets, set, "set")
        if not (source := data_set.source(split)):
            raise UserError(f"config.yaml: the set '{set}' has no {split} split.")
        inputs, file = self._source(source, f"the set '{set}'")
        cut = data_set.split.model_dump() if data_set.split and split in data_set.split.parts else None
        limit = getattr(data_set, f"max_{split}")
        seed = self.study.data_seed if cut or limit else None
        return Job(FIRST | inputs, {"file": file, "split": cut, "limit": limit, "seed": seed})

    def translate(self, set: str, trip: str) -> Job:
        part, augment = Part.of_trip(set, trip), self.study.augment
        inputs: Inputs = {"examples": part.original.examples}
        if prepared := {"local": layout.TRANSLATOR, "google": layout.GOOGLE}.get(augment.translator):
            inputs["translator"] = prepared
        settings = {
            "translation": augment.model_dump(include={*Translation.model_fields}),
            "pivot": part.pivot,
        }
        reference = registry.TRANSLATORS.get(augment.translator, augment.translator)
        return Job(inputs, settings, [registry.module_of(reference)])

    def relabel(self, set: str, trip: str) -> Job:
        part = Part.of_trip(set, trip)
        inputs: Inputs = {
            "examples": part.original.examples,
            "trips": layout.TRANSLATIONS.format(set=set, trip=trip),
        }
        settings = self.study.augment.model_dump(include={"language", "candidates", "min_similarity"})
        return Job(inputs, {"relabelling": settings | {"pivot": part.pivot}})

    def vocabulary(self, vocabulary: str) -> Job:
        run = self._find(lambda run: run.words, vocabulary)
        vectors = run.settings.vectors
        inputs, file = self._source(vectors, "vectors") if vectors else ({}, None)
        return Job(inputs | {"examples": [part.examples for part in run.train]}, {"vectors": file})

    def tokenize(self, tokenizer: str, set: str, part: str) -> Job:
        run = self._find(lambda run: run.tokenizer, tokenizer)
        inputs: Inputs = {
            "examples": Part(set, *part.split(".", 1)).examples,
            "tokenizer": run.tokenizer_folder,
        }
        return Job(inputs, {"windows": run.settings.windows.model_dump()})

    def train(self, run: str) -> Job:
        own = self._run(run)
        parts = {
            "train": own.train if own.settings.epochs else [],
            "select": own.select,
            "held_out": own.held_out,
        }
        used = list(dict.fromkeys(part for group in parts.values() for part in group))
        inputs: Inputs = {
            "tokenizer": own.tokenizer_folder,
            "examples": [part.examples for part in used],
            "windows": [part.windows(own.tokenizer) for part in used],
            "parents": [layout.TRAINED.format(run=parent.name) for parent in own.parents],
        }
        settings = {"training": own.training, "seed": own.seed, "origin": own.settings.origin, "parts": parts}
        # `qa.train.validation.SELECTION_VERSION` stands for the code that is skipped.
        return Job(inputs, settings, self._model_code(own), skip=("qa.inference.decoders", "qa.evaluate.metrics"))

    def predict(self, split: str, run: str) -> Job:
        own = self._run(run)
        parts = own.require_scored(split)
        inputs: Inputs = {
            "model": layout.TRAINED.format(run=run),
            "windows": [part.windows(own.tokenizer) for part in parts],
        }
        settings = {"sets": [part.set for part in parts], "precision": own.settings.precision}
        return Job(inputs, settings, self._model_code(own))

    def tune(self, run: str) -> Job:
        own = self._run(run)
        inputs = self._scored(own, "val") | {"model": layout.TRAINED.format(run=own.owner.name)}
        return Job(inputs, self._decoding(own) | {"sets": [part.set for part in own.scored("val")]})

    def export(self, run: str) -> Job:
        own = self._run(run)
        inputs: Inputs = {"model": layout.TRAINED.format(run=own.owner.name)}
        if _fitted(own):
            inputs["fitted"] = layout.DECODER.format(run=run)
        return Job(inputs, self._decoding(own))

    def decode(self, split: str, run: str) -> Job:
        own = self._run(run)
        inputs = self._scored(own, split) | {"model": layout.MODEL.format(run=run)}
        return Job(inputs, {"sets": [part.set for part in own.scored(split)]})

    def score(self, split: str, experiment: str) -> Job:
        runs = Run.all(self.study, experiment)
        first, parts = runs[0], runs[0].require_scored(split)
        trained = list(dict.fromkeys(part for run in first.lineage if run.settings.epochs for part in run.train))
        inputs: Inputs = {
            "answers": [layout.ANSWERS.format(split=split, run=run.name) for run in runs],
            "models": [layout.MODEL.format(run=run.name) for run in runs],
            "examples": [part.examples for part in parts],
            "trained_on": [part.examples for part in trained],
            "counts": [part.counts for part in dict.fromkeys([*parts, *trained])],
        }
        uses = {
            "seen in training": any(part in trained for part in parts),
            "chose the checkpoint": any(part in run.select for run in first.lineage for part in parts),
            "tuned the decoder": split == "val" and _fitted(first),
        }
        settings = {
            "sets": [part.set for part in parts],
            "optimistic": [use for use, applies in uses.items() if applies],
            "experiment": first.settings.model_dump(exclude={"extends"}),
        }
        return Job(inputs, settings)

    def report(self) -> Job:
        scored = self._available(self.study.report.experiments, self.study.report.splits)
        entries = [
            {
                "experiment": name,
                "split": split,
                "runs": [run.name for run in Run.all(self.study, name)],
                "sets": [part.set for part in self._run(name).require_scored(split)],
            }
            for name, split in scored
        ]
        lineage = [run for name, _ in scored for run in self._run(name).owner.lineage]
        results = [layout.RESULT.format(split=split, experiment=name) for name, split in scored]
        # A result can stay the same while the answers behind it change.
        behind = [self.job("score", split=split, experiment=name)[0] for name, split in scored]
        inputs: Inputs = {key: sorted({path for own in behind for path in own[key]}) for key in behind[0]}
        settings = {
            "entries": entries,
            "trained": list(dict.fromkeys(run.name for run in lineage)),
            "paraphrased": sorted({part for run in lineage for part in run.train if part.pivot}),
            "stages": stages(results, self.job),
            "templates": self._digest(PACKAGE / "report" / "templates"),
        }
        return Job(inputs | {"results": results}, settings)

    def results(self, experiments: Iterable[str]) -> list[str]:
        return [layout.RESULT.format(split=split, experiment=name) for name, split in self._available(experiments)]

    def _available(self, experiments: Iterable[str], splits: Sequence[str] = ("val", "test")) -> list[tuple[str, str]]:
        """Each experiment with the splits that its sets have; with all, and so an error, if they have none."""
        return [
            (name, split)
            for name in experiments
            for split in [split for split in splits if self._run(name).scored(split)] or splits
        ]

    def _scored(self, run: Run, split: str) -> Inputs:
        parts = run.require_scored(split)
        return {
            "scores": layout.SCORES.format(split=split, run=run.owner.name),
            "examples": [part.examples for part in parts],
            "windows": [part.windows(run.tokenizer) for part in parts],
        }

    def _decoding(self, run: Run) -> dict[str, Any]:
        return run.settings.model_dump(include={"decoder", "allow_null"})

    def _model_code(self, run: Run) -> list[str]:
        references = []
        for settings in (own.settings for own in run.lineage):
            references.append(registry.ARCHITECTURES[settings.architecture])
            references += [registry.HEADS[settings.head]] * (settings.architecture == "transformer")
            references += [registry.ARCHITECTURES["mixture"]] * bool(settings.experts or settings.ensemble)
            references += [registry.ADVERSARY] * bool(settings.adversary)
        return [registry.module_of(reference) for reference in references]

    def _source(self, source: Source, owner: str) -> tuple[Inputs, dict[str, str]]:
        """A user's file is not an input, since its time says nothing: its digest is in the recipe."""
        if isinstance(source, Download):
            path = layout.DOWNLOAD.format(download=layout.download_name(source))
            return {"download": path}, {"path": path, "sha256": source.sha256}
        if not Path(source).expanduser().is_file():
            raise UserError(f"config.yaml: {owner}: there is no file {Path(source).expanduser().absolute()}.")
        return {}, {"path": source, "sha256": self._digest(Path(source).expanduser())}

    def _pretrained(self, name: str) -> dict[str, Any]:
        files = self._digest(name) if Path(name).is_dir() else None
        return {"name": name, "revision": self.study.revisions.get(name), "files": files}

    def _find(self, key: Callable[[Run], str], wanted: str) -> Run:
        for name in self.study.experiments:
            # An experiment that this study cannot run fails only when it is asked for.
            with suppress(UserError):
                if key(self._run(name)) == wanted:
                    return self._run(name)
        raise UserError(f"no experiment uses the tokenizer '{wanted}'.")


def _fitted(run: Run) -> bool:
    return run.settings.decoder.threshold == "tune" or run.settings.decoder.temperature == "fit"


def _pick(known: dict[str, Any], name: str, kind: str) -> Any:
    if name not in known:
        raise UserError(f"there is no {kind} '{name}'. {suggest(name, known)}")
    return known[name]
