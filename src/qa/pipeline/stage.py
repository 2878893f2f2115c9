"""How a stage is declared. Its rule, its key, pruning and the report's graph all come from that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, dataclass_transform

if TYPE_CHECKING:
    from qa.config.schema import Study
    from qa.pipeline.job import Job
    from qa.pipeline.plan import Plan


@dataclass
class Needs:
    inputs: Mapping[str, Stage | Sequence[Stage]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # All else that changes the result.
    options: dict[str, Any] = field(default_factory=dict)  # What the job is told, and cannot change its result.
    modules: Sequence[str] = ()  # Code that the config names, and so no import shows.
    skip: Sequence[str] = ()  # Code that is imported, yet must not rerun the job.

    @property
    def paths(self) -> dict[str, Any]:
        """For each role, the first output of its job, or a list of those."""
        return {
            role: own.path if isinstance(own, Stage) else [each.path for each in own]
            for role, own in self.inputs.items()
        }

    @property
    def upstream(self) -> list[Stage]:
        groups = ([own] if isinstance(own, Stage) else own for own in self.inputs.values())
        return list(dict.fromkeys(stage for group in groups for stage in group))


class Machine(NamedTuple):
    """What jobs will run on."""

    cores: int
    gpu: int  # For each process that can use one: 0 or 1.

    @property
    def model_threads(self) -> int:
        return 2 if self.gpu else 8


class Resources(NamedTuple):
    mem_mb: int = 2000
    runtime: int = 20  # Minutes.
    threads: int = 1
    gpu: int = 0  # On each node.


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Stage:
    """A subclass is a rule, named after its module. Its fields are the wildcards, so an instance is one job."""

    name: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]  # Patterns. One that ends in / is a folder.
    priority: ClassVar[int] = 0
    runs_model: ClassVar[bool] = False  # Such a job is submitted to a cluster.

    def __init_subclass__(cls) -> None:
        cls.name = cls.__module__.rpartition(".")[2]
        dataclass(frozen=True)(cls)

    def needs(self, plan: Plan) -> Needs:
        raise NotImplementedError

    def make(self, job: Job) -> None:
        """Write the outputs from what `needs` declared, and from nothing else.

        A key covers this method and the module-level names that it uses, and no other part of the class.
        """
        raise NotImplementedError

    def resources(self, study: Study, machine: Machine) -> Resources:
        return Resources()

    @classmethod
    def is_local(cls, study: Study) -> bool:
        """Whether it stays on a cluster's login node."""
        return not cls.runs_model

    @classmethod
    def nodes(cls, study: Study) -> int:
        return 1

    @classmethod
    def stored(cls, plan: Plan) -> Iterable[Self]:
        """For a stage that uses the store: every job that the config has a place for."""
        return ()

    @classmethod
    def place(cls, folder: str, suffix: str) -> str:
        """The pattern of a file that every job has, such as its log."""
        return "/".join(["results", folder, cls.name, *(f"{{{own.name}}}" for own in fields(cls))]) + suffix

    def fill(self, pattern: str) -> str:
        return pattern.format(**vars(self)).rstrip("/")

    @property
    def paths(self) -> list[str]:
        return [self.fill(pattern) for pattern in self.outputs]

    @property
    def path(self) -> str:
        return self.paths[0]

    def __str__(self) -> str:
        return " ".join([self.name, *vars(self).values()])
