"""Lay a study's config over the papers' and the defaults, resolve `extends`, and check the result."""

import copy
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qa.config.schema import Data, Experiment, Study
from qa.errors import UserError, suggest
from qa.files import read_text
from qa.paths import DEFAULTS, PAPERS

Raw = dict[str, Any]
EACH_SET = "{set}"
# A model built from other experiments has their shape, whatever it extends.
INHERITED_FROM_PARENT = ("architecture", "encoder", "head", "vectors", "windows")


def load_study(path: Path, overrides: Raw | None = None) -> Study:
    """Read the study that `path` describes; `overrides` come from Snakemake's --config."""
    raw = copy.deepcopy(_root())
    for layer in (_read(path), copy.deepcopy(overrides or {})):
        raw = _merge(raw, _tidy(layer, path)) | ({"data": layer["data"]} if "data" in layer else {})
    try:
        sets = [data_set.name for data_set in validate(Data, raw["data"], "data").in_domain]
        validate(Experiment, raw["defaults"], "defaults")
        written = _expand(raw["experiments"], sets)
        raw["experiments"] = {name: _resolve(name, written, raw["defaults"], ()) for name in written}
        raw["targets"], raw["report"] = _expand(raw["targets"], sets), _expand(raw["report"], sets)
        study = validate(Study, raw, "")
        for place, names in {"report.experiments": study.report.experiments, **study.targets}.items():
            for name in names:
                _require(name, written, place)
        models = {study.augment.model, *(experiment.encoder for experiment in study.experiments.values())}
        for name in study.revisions.keys() - models:
            raise UserError(f"revisions: nothing here uses the model '{name}'. {suggest(name, sorted(models))}")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return study


@cache
def default_experiment() -> Experiment:
    """Without reading the papers' study, which takes a tenth of an exported model's start."""
    return validate(Experiment, _tidy(_read(DEFAULTS), DEFAULTS)["defaults"], "defaults")


def validate[M: BaseModel](model: type[M], values: Any, place: str) -> M:
    """Check settings, and put the first fault in plain words."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "model_type":
            cause = "expected `key: value` pairs"
        if fault["type"] not in ("value_error", "missing"):
            cause += f", not {fault['input']!r}"
        # pydantic also lists the members of a union, which users never typed.
        steps = [f"entry {s + 1}" if isinstance(s, int) else s for s in fault["loc"]]
        steps = [s for s in steps if s not in ("Download", "float", "int", "str") and not set(s) & set("[(")]
        steps = [s for s in (place, *steps) if s and not s.startswith("constrained-")]
        raise UserError(f"{'.'.join(steps)}: {cause}" if steps else cause) from None


@cache
def _root() -> Raw:
    return _merge(*(_tidy(_read(path), path) for path in (DEFAULTS, PAPERS)))


def _read(path: Path) -> Raw:
    if not path.exists():
        raise UserError(f"{path.resolve()} is missing. A study is a folder with a config.yaml; see `qa init`.")
    try:
        # YAML 1.2: 3e-5 is a number, the pivot `no` is text, and a repeated key is an error.
        raw = YAML(typ="safe").load(read_text(path))
    except MarkedYAMLError as error:
        raise UserError(f"{path}, line {error.problem_mark.line + 1}: {error.problem}.") from None
    except (YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(raw, dict):
        raise UserError(f"{path}: {'it is empty' if raw is None else 'expected `key: value` pairs'}.")
    return raw


def _tidy(layer: Raw, path: Path) -> Raw:
    """Drop empty sections, and spell `seed` as `seeds`, so that either overrides the other."""
    layer = {key: value for key, value in layer.items() if value is not None}
    for section in ("defaults", "experiments", "targets", "report"):
        if not isinstance(layer.get(section, {}), dict):
            raise UserError(f"{path}: {section}: expected `key: value` pairs.")
    layer["experiments"] = {str(name): own or {} for name, own in layer.get("experiments", {}).items()}
    for name, own in [("defaults", layer.get("defaults", {})), *layer["experiments"].items()]:
        if not isinstance(own, dict):
            raise UserError(f"{path}: experiments.{name}: expected `key: value` pairs.")
        if "seed" in own:
            if "seeds" in own:
                raise UserError(f"{path}: {name}: give 'seed' or 'seeds', not both.")
            own["seeds"] = own.pop("seed")
    return layer


def _merge(base: Any, layer: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(layer, dict)):
        return layer
    return base | {key: _merge(base.get(key), value) for key, value in layer.items()}


def _expand(value: Any, sets: list[str]) -> Any:
    """Repeat each key and list entry that holds {set} once for every in-domain set."""
    if isinstance(value, list):
        return [new for old in value for new in ([_fill(old, s) for s in sets] if _varies(old) else [old])]
    if not isinstance(value, dict):
        return value
    made = {_fill(key, s): _fill(own, s) for key, own in value.items() if _varies(key) for s in sets}
    return _merge(made, {key: _expand(own, sets) for key, own in value.items() if not _varies(key)})


def _varies(value: Any) -> bool:
    return isinstance(value, str) and EACH_SET in value


def _fill(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, name) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, name) for item in value]
    return value.replace(EACH_SET, name) if isinstance(value, str) else value


def _require(name: Any, written: Raw, place: str) -> None:
    if not isinstance(name, str) or name not in written:
        raise UserError(f"{place}: there is no experiment '{name}'. {suggest(str(name), written)}")


def _resolve(name: str, written: Raw, defaults: Raw, chain: tuple[str, ...]) -> Raw:
    if name in chain:
        raise UserError(f"experiments depend on each other in a circle: {' -> '.join([*chain, name])}.")
    own, place = written[name], f"experiments.{name}"

    def other(key: str, reference: Any) -> Raw:
        _require(reference, written, f"{place}.{key}")
        return _resolve(reference, written, defaults, (*chain, name))

    base = other("extends", own["extends"]) if own.get("extends") is not None else defaults
    merged = _merge(base, own)
    experiment = validate(Experiment, merged, place)
    parents = [other(experiment.origin, parent) for parent in experiment.parents]
    for key in INHERITED_FROM_PARENT if parents else ():
        if key in own and merged[key] != parents[0][key]:
            raise UserError(f"{place}.{key}: this comes from '{experiment.parents[0]}', so set it there.")
        merged[key] = parents[0][key]
    if any(parent[key] != merged[key] for parent in parents for key in ("architecture", "windows")):
        raise UserError(f"{place}.{experiment.origin}: these must share their architecture and windows.")
    if experiment.origin in ("ensemble", "soup"):
        if own.get("epochs"):
            raise UserError(f"{place}.epochs: an average is not trained. Use 'start_from' to train it further.")
        merged["epochs"] = 0
    return merged
