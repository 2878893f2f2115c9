"""Which of the store's entries the study could still use."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from qa.errors import UserError
from qa.files import digest
from qa.pipeline.plan import Plan
from qa.pipeline.runs import NotInStudy
from qa.pipeline.stages import all_stages
from qa.pipeline.stamps import read_stamp, stamp_path
from qa.pipeline.store import Entry


def needed(plan: Plan) -> Callable[[Entry], bool]:
    """It is read from the config, so it holds whatever has failed or been deleted."""
    names: set[str | None] = set()
    recipes: set[str | None] = set()
    for stage in (own for kind in all_stages() for own in kind.stored(plan)):
        try:
            recipe = digest(plan.recipe(stage))
        except NotInStudy:
            continue
        stamp = read_stamp(stamp_path(stage))
        names.add(stamp.get("stored"))
        with suppress(UserError):  # A data file may be out of reach today.
            if stamp.get("key") == plan.key(stage):
                continue
        # Until the job has run, it may find its work in any entry with its recipe.
        recipes.add(recipe)
        if not stamp and Path(stage.path).exists():
            recipes.add(None)  # Release 0.1.0 made this output, and its entries name no recipe.
    return lambda entry: entry.name in names or entry.recipe in recipes
