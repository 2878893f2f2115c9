"""A module for each stage. A new file here is a new rule; `qa.pipeline.stage` says what it declares."""

import pkgutil
from importlib import import_module

from qa.pipeline.stage import Stage


def stage_named(name: str) -> type[Stage]:
    import_module(f"{__name__}.{name}")
    return next(kind for kind in Stage.__subclasses__() if kind.name == name)


def all_stages() -> list[type[Stage]]:
    return [stage_named(module.name) for module in pkgutil.iter_modules(__path__)]
