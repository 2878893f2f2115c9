"""The type of every setting. Their defaults stand in defaults.yaml."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from qa.config.published import LONGEST_ANSWER
from qa.config.registry import DECODERS, HEADS, TRANSLATORS
from qa.errors import suggest

GROUPS = ("in_domain", "out_of_domain", "squad2")
SPLITS = ("train", "val", "test")
ANSWER_TOKENS = {"published": LONGEST_ANSWER, "practical": 100}  # The longest answer, under each decoding rule.


def _one_of(choices: Iterable[str], or_class: bool = False) -> AfterValidator:
    def check(value: str) -> str:
        if or_class and ":" in value:
            if not re.fullmatch(r"\w+(\.\w+)*:\w+", value):
                raise ValueError(f"'{value}' should be module:Class, as in my_module:MyClass")
            return value
        name = value.lower().replace("-", "_")
        if name not in choices:
            raise ValueError(f"'{value}' is not known. {suggest(value, choices)}")
        return name

    return AfterValidator(check)


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice")
    return values


def _safe_name(name: str) -> str:
    if not name or not name[0].isalnum() or not all(c.isalnum() or c in "_.-" for c in name):
        raise ValueError(f"'{name}' goes into file names: use only letters, digits, '_', '.' and '-'")
    return name


Name = Annotated[str, AfterValidator(_safe_name)]
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Names = Annotated[list[Name], BeforeValidator(_as_list), AfterValidator(_distinct)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values


class Download(Settings):
    url: Annotated[str, Field(pattern=r"^https?://")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]


Source = Download | str


def _share_or_count(size: Any) -> Any:
    """1.0 is all of the questions, and 1 is one."""
    if isinstance(size, float) and size > 1 and size.is_integer():
        return int(size)
    if isinstance(size, int | float) and (size < 0 or (isinstance(size, float) and not size <= 1)):
        raise ValueError("a part is a share from 0 to 1, or a whole number of questions")
    return size


Size = Annotated[StrictInt | Share | list[str] | None, BeforeValidator(_share_or_count)]


class Split(Settings):
    """Each part is a share, a count of questions, or a list of article titles. Test is the rest."""

    train: Size = None
    val: Size = None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self._shares > 1 + 1e-9:
            raise ValueError("the shares add up to more than 1")
        return self

    @property
    def _shares(self) -> float:
        return sum(size for size in (self.train, self.val) if isinstance(size, float))

    @property
    def parts(self) -> list[str]:
        return [name for name in ("train", "val") if getattr(self, name)] + ["test"] * (self._shares < 1 - 1e-9)


class DataSet(Settings):
    name: Name
    train: Source | None = None
    val: Source | None = None
    test: Source | None = None
    file: Source | None = None
    split: Split | None = None
    folds: Annotated[int, Field(ge=2, le=20)] | None = None
    max_train: Count | None = None
    max_val: Count | None = None
    max_test: Count | None = None

    @model_validator(mode="after")
    def _one_source_each(self) -> Self:
        if (self.file is None) != (self.split is None):
            raise ValueError("'file' and 'split' go together, as in split: {train: 0.6, val: 0.2}")
        for part in self.split.parts if self.split else ():
            if getattr(self, part) is not None:
                raise ValueError(f"'{part}' has its own file and is also a part of 'split'")
        if not any(self.source(part) for part in SPLITS):
            raise ValueError("give 'train', 'val' or 'test', or 'file' with 'split'")
        if self.folds and not self.source("train"):
            raise ValueError("'folds' are cut from the training questions, and this set has none")
        return self

    def standing_for(self, split: str) -> str | None:
        """The split that is scored as this one. With folds, the training questions stand in for any that is missing."""
        return split if self.source(split) else "train" if self.folds else None

    def source(self, split: str) -> Source | None:
        return self.file if self.split and split in self.split.parts else getattr(self, split)


class Data(Settings):
    in_domain: Annotated[list[DataSet], BeforeValidator(_as_list)] = []
    out_of_domain: Annotated[list[DataSet], BeforeValidator(_as_list)] = []
    squad2: Annotated[list[DataSet], BeforeValidator(_as_list)] = []

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        _distinct([data_set.name for group in GROUPS for data_set in getattr(self, group)])
        return self

    @property
    def sets(self) -> dict[str, DataSet]:
        return {data_set.name: data_set for group in GROUPS for data_set in getattr(self, group)}


class Google(Settings):
    url: Annotated[str, Field(pattern=r"^https?://")]
    pause: Positive


class Translation(Settings):
    translator: Annotated[str, _one_of(TRANSLATORS, or_class=True)]
    language: Name
    repeats: Count
    top_k: Count
    seed: Seed
    google: Google | None = None


class Augment(Translation):
    google: Google
    model: str
    pivots: Names
    candidates: Count
    min_similarity: Share

    @model_validator(mode="after")
    def _real_round_trip(self) -> Self:
        if self.language in self.pivots:
            raise ValueError(f"'{self.language}' is the passages' own language, so it cannot be a pivot")
        return self


class WindowSettings(Settings):
    length: Count | None
    overlap: Annotated[int, Field(ge=0)]
    question_length: Count

    @model_validator(mode="after")
    def _advances(self) -> Self:
        # No supported encoder adds more than four special tokens.
        if self.length is not None and self.overlap >= (room := self.length - self.question_length - 4):
            raise ValueError(
                f"a window of {self.length} tokens with a question of {self.question_length} leaves "
                f"{max(room, 0)} for the passage, so an overlap of {self.overlap} would never advance"
            )
        return self


Method = Annotated[str, _one_of(DECODERS)]
Rule = Annotated[str, _one_of(ANSWER_TOKENS)]
AnswerTokens = Annotated[int, Field(gt=0, le=512)]


class DecoderSettings(Settings):
    method: Method
    rule: Rule
    max_answer_tokens: AnswerTokens
    threshold: float | Literal["tune"]
    temperature: Positive | Literal["fit"]

    @field_validator("max_answer_tokens", mode="before")
    @classmethod
    def _as_the_rule_has_it(cls, tokens: Any, info: ValidationInfo) -> Any:
        return ANSWER_TOKENS[info.data.get("rule", "published")] if tokens is None else tokens


class AdversarySettings(Settings):
    weight: NonNegative


class TrainLimits(Settings):
    context: Count
    question: Count
    answer: Count


class CrossValidation(Settings):
    folds: Annotated[int, Field(ge=2)]
    checks: Count


class Training(Settings):
    """The settings that change a model's weights, apart from its data, its start and its seed."""

    architecture: Annotated[str, _one_of(["transformer", "bidaf"])]
    head: Annotated[str, _one_of(HEADS, or_class=True)]
    fresh_head: bool
    windows: WindowSettings
    adversary: AdversarySettings | None
    train_experts: Annotated[str, _one_of(["top", "all"])]
    repeat_originals: bool
    balance_domains: bool
    keep_empty_windows: Share
    max_empty_windows: NonNegative | None
    mismatched: Share
    train_limits: TrainLimits | None
    epochs: Annotated[int, Field(ge=0)]
    min_steps: Annotated[int, Field(ge=0)]
    max_steps: Count | None
    batch_size: Count
    tokens_per_pass: Count | None
    optimizer: Annotated[str, _one_of(["adamw", "adadelta"])]
    learning_rate: Positive
    head_learning_rate: Positive | None
    epsilon: Positive
    weight_decay: NonNegative
    schedule: Annotated[str, _one_of(["constant", "linear"])]
    warmup: Share
    clip: Positive | None
    ema: Share | None
    evaluate_every: Count
    cross_validation: CrossValidation | None
    precision: Annotated[str, _one_of(["auto", "bf16", "fp32"])]


class Experiment(Training):
    extends: str | None = None
    encoder: str
    vectors: Source | None
    start_from: Name | None
    experts: Names
    ensemble: Names
    soup: Names
    train_on: Names
    train_on_val: Names
    paraphrase: Names
    without: Names
    score_on: Names
    checkpoint: Annotated[str, _one_of(["best", "last"])]
    seeds: Annotated[list[Seed], BeforeValidator(_as_list), AfterValidator(_distinct), Field(min_length=1)]
    allow_null: bool | None
    decoder: DecoderSettings

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        given = [key for key in ("start_from", "experts", "ensemble", "soup") if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"'{given[0]}' and '{given[1]}' both say where the weights come from: keep one")
        if self.adversary and (self.architecture == "bidaf" or self.experts or self.ensemble):
            raise ValueError("an adversary reads one transformer's [CLS] vector, and this model has none")
        if self.architecture == "transformer" and self.windows.length is None:
            raise ValueError("a transformer needs windows.length")
        return self

    @property
    def keeps_best_checkpoint(self) -> bool:
        return self.checkpoint == "best"

    @property
    def origin(self) -> str:
        """The setting that says where the first weights come from."""
        keys = ("start_from", "experts", "ensemble", "soup")
        return next((key for key in keys if getattr(self, key)), "encoder")

    @property
    def parents(self) -> list[str]:
        return [self.start_from] if self.start_from else self.experts or self.ensemble or self.soup


class Report(Settings):
    experiments: Annotated[Names, Field(min_length=1)]
    splits: Annotated[list[Literal["val", "test"]], BeforeValidator(_as_list), Field(min_length=1)]


class Study(Settings):
    data: Data
    data_seed: Seed
    augment: Augment
    revisions: dict[str, str]
    checkpoint_minutes: NonNegative
    gpus_per_job: Literal["auto", 0, 1]
    workers: Count
    nodes: Count
    defaults: Experiment
    experiments: dict[Name, Experiment]
    targets: dict[Name, Names]
    report: Report

    @model_validator(mode="after")
    def _even_nodes(self) -> Self:
        if self.workers % self.nodes:
            raise ValueError(f"workers: {self.workers} cannot be shared evenly among {self.nodes} nodes")
        return self
