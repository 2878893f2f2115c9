"""qa.json: what a saved model is, how it was made, and how to decode its scores."""

from pathlib import Path
from typing import Any

from qa.errors import UserError
from qa.files import PathLike, read_json, write_json

CARD = "qa.json"
FORMAT = 1


def write_card(card: dict[str, Any], folder: PathLike) -> None:
    write_json({"format": FORMAT} | card, Path(folder, CARD))


def read_card(folder: PathLike) -> dict[str, Any]:
    path = Path(folder, CARD)
    try:
        card: dict[str, Any] = read_json(path)
        newer = card["format"] > FORMAT
    except ValueError, KeyError, TypeError:
        raise UserError(f"{path} is damaged.") from None
    if newer:
        raise UserError(f"{folder} was saved by a newer robust-qa (format {card['format']}). Upgrade to read it.")
    return card


def may_answer_null(card: dict[str, Any], allow_null: bool | None) -> bool:
    """Unless the user says, a model may if it was trained here on unanswerable questions."""
    return card["knows_null"] if allow_null is None else allow_null
