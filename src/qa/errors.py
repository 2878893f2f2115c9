"""The one error that users are meant to read."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in a user's file, settings or call. Shown as one message, with no traceback."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """Point to the choice nearest to a wrong name, or else list them all."""
    choices = list(choices)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices) or '(none)'}."


def pick[T](known: Mapping[str, T], name: str, kind: str) -> T:
    if name not in known:
        raise UserError(f"there is no {kind} '{name}'. {suggest(name, known)}")
    return known[name]


def quote(text: str, limit: int = 60) -> str:
    """Users' text, short and with control characters escaped, for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
